use causal_bounds_core::bounds;
use causal_bounds_core::data::table::{Column, Table};
use causal_bounds_core::graph::{Graph, MOST_NODES, Question};
use causal_bounds_core::spec::from_json;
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
        "Z --> X --> Y; X <--> Y",
        "dag { U [l] X [e] Y [o] Z [a] U -> X U -> Y Z -> X -> Y }",
        "DiGraph { Node [latent]; U; NODE [latent=false]; Z:e -> X:w:n\n-> Y; U -> {X Y}\n[label=<<b>u</b>>]; Z -> Y [style=\"bold,invis\"] }",
        "digraph { node [latent]; U; X; X [observed=yes, target=_blank]; node [latent=no]; U -> {X Y}; Z -> X -> Y }",
        "digraph { Z; X; Y; node [latent]; X; U -> {X Y}; Z -> X -> Y }",
        // causal-learn.
        "digraph {\nfontsize=18;\ndpi=200;\n0 [label=X];\n1 [label=Y];\n2 [label=Z];\n0 -> 1 [dir=both, arrowtail=none, arrowhead=normal];\n0 -> 1 [dir=both, arrowtail=normal, arrowhead=normal];\n0 -> 2 [dir=both, arrowtail=normal, arrowhead=none];\n}",
        // Tetrad.
        "digraph g {\n \"X\" -> \"Y\" [arrowtail=none, arrowhead=normal];\n \"X\" -> \"Y\" [dir=both, arrowtail=normal, arrowhead=normal];\n \"X\" -> \"Z\" [dir=both, arrowtail=normal, arrowhead=none];\n}",
        "Graph Nodes:\r\nX;Y;Z;(L)\r\n\r\nGraph Edges:\r\n1. Z --> X dd nl\r\n2. X --> Y [X --> Y]:0.9;[no edge]:0.1;\r\n3. L --> X\r\n4. L --> Y\r\n\r\nGraph Attributes:\r\nBIC: -1.5\r\n",
        // DoWhy.
        "digraph { U[label=\"Unobserved Confounders\"]; U->X; U->Y; Z->X; X->Y }",
        r#"graph[directed 1node[ id "Y" label "Y"]node[ id "X" label "X"] node[ id "Z" label "Z"] node[ id "U" label "U" observed "no"]
           edge[ source "U" target "X"]edge[ source "U" target "Y"] edge[ source "Z" target "X"] edge[source "X" target "Y"]]"#,
        // igraph and yEd.
        r#"Creator "igraph" Version 1 # a comment
           graph [ directed 1 edge [ source 0 target 1 weight -1.0E+3 ] node [ id 0 name "X" ] node [ id 1 name "&#89;" graphics [ x 1.5 ] ] node [ id 2 name "Z" ]
           edge [ source 0 target 1 graphics [ sourceArrow "standard" targetArrow "standard" ] ] edge [ source 0 target 2 graphics [ arrow "first" ] ] ]"#,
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
        ("X -> ", "column 3: expected the name"),
        (
            "Z -> X\nX ->\nW -> Y",
            "line 2, column 3: expected the name",
        ),
        ("dag {\nX ->\n}", "line 2, column 3: expected the name"),
        ("X <-> X", "column 3: this edge joins `X` to itself"),
        ("blood pressure -> Y", "column 7: expected an arrow"),
        ("X -> Y, Z", "column 7: separate edges"),
        ("X -> \"Y", "column 6: this quotation mark"),
        ("dag { X -> Y", "expected `}`"),
        ("X -> Y }", "column 8"),
        ("X [latent", "expected an attribute"),
        ("pag { X -> Y }", "only `dag` and `digraph`"),
        ("dag { S [selected] }", "selection"),
        ("dag { S [s] }", "selection"),
        ("U [latnet]", "`latnet` is no known mark"),
        ("U [observed=maybe]", "`yes` or `no`"),
        ("U -> X [latent]", "belongs on a node"),
        ("edge [dir=both]; X -> Y", "belongs on an edge"),
        ("dag { X o-> Y }", "a circle"),
        ("dag { X <-o Y }", "a circle"),
        ("dag { X o-o Y }", "a circle"),
        ("digraph { X -> Y [arrowhead=none] }", "needs a direction"),
        (
            "digraph { X -> Y [dir=both, arrowtail=none, arrowhead=none] }",
            "needs a direction",
        ),
        ("digraph { X -> Y [dir=both, arrowtail=odot] }", "a circle"),
        ("digraph { X -> Y [dir=both, arrowtail=box] }", "two tips"),
        ("digraph { X <-> Y [dir=back] }", "different ways"),
        ("digraph { X -> Y [type=bidirected] }", "called bidirected"),
        ("digraph { {A, B -> C} }", "separate edges"),
        ("digraph { {A -> B, C} }", "separate edges"),
        (
            "digraph { subgraph s {A} subgraph s {B} -> C }",
            "named before",
        ),
        ("digraph { 0 [label=L, shape=square] }", "observed=no"),
        (
            "digraph { 0 [label=X]; 1 [label=X] }",
            "two nodes are named `X`",
        ),
        ("graph [ node [ id 0 ] ]", "`directed 1`"),
        (
            "graph [ directed 1 node [ id 0 ]\nedge [ source 0 target 1 ] ]",
            "line 2, column 1: no node has the id `1`",
        ),
        (
            "graph [ directed 1 node [ id 0 ] ] edge [ ]",
            "already ended",
        ),
        ("graph [ directed 1 node [ id 0 ]", "or `]`"),
        (&"graph [".repeat(100_000), "nested too deeply"),
        (
            "Graph Nodes:\nX;Y\nGraph Edges:\n1. X --- Y",
            "line 4, column 1: this edge needs",
        ),
        ("Graph Nodes:\nX;Y\nGraph Edges:\n1. X o-> Y", "a circle"),
        ("Graph Nodes:\nX;Y\nGraph Edges:\n1. X --> Y pd pl", "`pl`"),
        (
            "Graph Nodes:\nX;Y\nGraph Edges:\n1. X --> W",
            "`W` is not listed",
        ),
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

#[test]
fn a_node_with_no_column_may_be_latent() {
    let table = Table::new(["x", "y"].map(|name| Column::numbers(name, vec![0.0, 1.0]))).unwrap();
    let request = br#"{"design": {"type": "graph", "graph": "U -> x -> y; U -> y"}, "treatments": ["x"], "outcome": "y"}"#;
    let error = bounds(&from_json(request).unwrap(), &table).err().unwrap();
    assert!(error.to_string().contains("`[latent]`"), "{error}");
}
