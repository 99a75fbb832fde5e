use causal_bounds_core::graph::{Graph, MOST_NODES, Question};
use itertools::Itertools;

fn edges(text: &str) -> String {
    let graph = Graph::parse(text, "graph").unwrap();
    let name = |node| graph.name(node);
    let directed = graph.directed_edges();
    let directed = directed.map(|(a, b)| format!("{}>{}", name(a), name(b)));
    let bidirected = graph.bidirected_edges();
    let bidirected = bidirected.map(|(a, b)| [name(a), name(b)].iter().sorted().join("~"));
    directed.chain(bidirected).sorted().join(" ")
}

#[test]
fn every_notation_gives_the_same_graph() {
    for text in [
        "Z -> X; X -> Y; X <-> Y",
        "\u{feff}Y <- X <- Z # the instrument\r\nY<->X;;\r\nZ->X",
        "Z → X → Y; X ↔ Y",
        "Z -> X -> Y; U [latent]; U -> {X, Y}",
        "dag { Z -> X X -> Y X <-> Y }",
        "dag {\nbb=\"0,0,1,1\"\nU [latent,pos=\"0.4,-0.2\"]\nX [exposure,pos=\"1,2\"]\nY [outcome]\nU -> X\nU -> Y [pos=\"1,1\"]\nX -> Y\nZ -> X\n}\n",
        "strict digraph \"my study\"\n{ rankdir=LR; node [shape=box]; /* a\nnote */ Z -> X -> Y; X -> Y [dir=both, style=dashed]; Z -> Y [style=invis] }",
        "digraph { {rank=same; Z X Y} X -> Z [dir=back]; X -> Y; subgraph hidden { edge [dir=both]; X -> Y } }",
        "digraph { U [observed=\"no\"]; U -> X; U -> Y; Z -> X; X -> Y // done\n }",
    ] {
        assert_eq!(edges(text), "X>Y X~Y Z>X", "{text}");
    }
}

#[test]
fn latent_nodes_are_projected_out() {
    let hidden = "; U [latent]; V [latent]";
    for (text, expected) in [
        ("A -> U -> V -> B", "A>B"),
        ("U -> A; U -> V -> {B C}", "A~B A~C B~C"),
        ("A -> U -> {B C}", "A>B A>C B~C"),
        ("U <-> V; U -> A; V -> B", "A~B"),
        ("A <-> U -> B", "A~B"),
        ("A -> U <- B; A <-> V; V <-> B", ""),
    ] {
        assert_eq!(edges(&format!("{text}{hidden}")), expected, "{text}");
    }
}

#[test]
fn names_may_hold_anything_in_quotes() {
    let text = r#""blood pressure" -> `a;b` -> follow-up -> âge.2 -> "say \"hi\"""#;
    assert_eq!(
        Graph::parse(text, "graph").unwrap().names(),
        ["blood pressure", "a;b", "follow-up", "âge.2", "say \"hi\""]
    );
}

#[test]
fn slips_are_placed() {
    let many = (0..=MOST_NODES).map(|node| format!("v{node}")).join(";");
    let wide = (0..1000).map(|node| format!("v{node}")).join(" ");
    for (text, expected) in [
        ("X -> Y; Y -> Z; Z -> X; Z -> W", "cycle, X -> Y -> Z -> X"),
        ("X -> Y\né => Y", "line 2, column 4: an edge is"),
        ("X -- Y", "column 3: an edge is"),
        ("X -> ", "column 6: expected the name"),
        ("X <-> X", "column 3: this edge joins `X` to itself"),
        ("blood pressure -> Y", "column 7: expected an arrow"),
        ("X -> Y, Z", "column 7: separate edges"),
        ("X -> \"Y", "column 6: this quotation mark"),
        ("dag { X -> Y", "expected `}`"),
        ("X -> Y }", "column 8"),
        ("X [latent", "expected an attribute"),
        ("pag { X -> Y }", "only `dag` and `digraph`"),
        ("dag { S [selected] }", "selection"),
        ("digraph { X -> Y [dir=none] }", "needs a direction"),
        ("", "no observed node"),
        (&"{".repeat(100_000), "nested too deeply"),
        (&many, "more than 5000 nodes"),
        (&format!("U [latent]; U -> {{{wide}}}"), "edges"),
        (&" ".repeat(2 << 20), "longer than"),
    ] {
        let error = Graph::parse(text, "design.graph").unwrap_err().to_string();
        assert!(error.starts_with("design.graph: "), "{error}");
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_question_comes_from_marks_or_lists() {
    let mut question = Question {
        graph: "dag { X [exposure] Y [outcome] X -> Y }".into(),
        treatments: None,
        outcomes: None,
    };
    assert_eq!(question.answer().unwrap().query, "P(Y | do(X))");
    question.outcomes = Some(vec!["W".into()]);
    let error = question.answer().unwrap_err().to_string();
    assert!(error.starts_with("outcomes[0]: the graph has no observed node `W`"));
}
