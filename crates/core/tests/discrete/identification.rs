use causal_bounds_core::graph::{Formula, Graph, Identification, Node, Question, Verdict};
use causal_bounds_core::random::stream;
use itertools::Itertools;
use rand::RngExt;

use crate::model::{Law, Model, random_graph, random_query};

fn verdict(graph: &str, treatments: &str, outcomes: &str) -> Verdict {
    let names = |list: &str| Some(list.split_whitespace().map(String::from).collect());
    let question = Question {
        graph: graph.into(),
        treatments: names(treatments),
        outcomes: names(outcomes),
    };
    question.answer().unwrap()
}

fn value(formula: &Formula, model: &Model, law: &Law, state: &[usize]) -> f64 {
    let of = |formula| value(formula, model, law, state);
    match formula {
        Formula::Probability { of, given } => {
            law.of(&[&of[..], given].concat(), state) / law.of(given, state)
        }
        Formula::Product(factors) => factors.iter().map(of).product(),
        Formula::Ratio {
            numerator,
            denominator,
        } => of(numerator) / of(denominator),
        Formula::Sum { over, body } => {
            let settings = over.iter().map(|&node| 0..model.levels[node]);
            let term = |values: Vec<usize>| {
                let mut state = state.to_vec();
                over.iter().zip(values).for_each(|(&n, v)| state[n] = v);
                value(body, model, law, &state)
            };
            settings.multi_cartesian_product().map(term).sum()
        }
    }
}

#[test]
fn formulas_equal_enumeration_and_hedges_are_hedges() {
    let (mut ratios, mut hedges) = (0, 0);
    for case in 0..3000 {
        let rng = &mut stream(0, "formulas", &[case]);
        let text = random_graph(rng, 4 + case % 4, 1 + case % 5);
        let model = Model::random(rng, &text, 2);
        let graph = &model.graph;
        let (treatments, outcomes) = random_query(rng, graph);
        let (x, y) = (graph.set(treatments.clone()), graph.set(outcomes.clone()));
        match graph.identify(&x, &y, "graph").unwrap() {
            Identification::Formula(formula) => {
                // Free variables get random values too: they must not matter.
                let state = graph.nodes().map(|_| rng.random_range(0..2)).collect_vec();
                let set = treatments.iter().map(|&n| (n, state[n])).collect_vec();
                let truth = model.law(&set).of(&outcomes, &state);
                let found = value(&formula, &model, &model.law(&[]), &state);
                let written = formula.text(graph, &(&x | &y));
                assert!((found - truth).abs() < 1e-10, "{text}: {written}");
                ratios += usize::from(written.contains('/'));
            }
            Identification::Hedge(hedge) => {
                let (outer, inner) = (&hedge.outer, &hedge.inner);
                assert!(inner.is_subset(outer) && inner.is_disjoint(&x) && !outer.is_disjoint(&x));
                assert_eq!(
                    graph.districts(outer).len() + graph.districts(inner).len(),
                    2
                );
                assert_eq!(graph.ancestors_within(inner, outer), *outer);
                assert!(inner.is_subset(&graph.ancestors_within(&y, &graph.all_but(&x))));
                hedges += 1;
            }
            Identification::TooLong => panic!("{text}"),
        }
    }
    assert!(ratios > 50 && hedges > 100, "{ratios} {hedges}");
}

#[test]
fn separation_is_independence() {
    for case in 0..300 {
        let rng = &mut stream(0, "separation", &[case]);
        let text = random_graph(rng, 5, case % 4);
        let model = Model::random(rng, &text, 2);
        let (graph, law) = (&model.graph, model.law(&[]));
        let (a, b) = (case % 2, 2 + case % 3);
        let others = graph.nodes().filter(|&n| n != a && n != b && rng.random());
        let given = others.collect_vec();
        let independent = model.states().all(|state| {
            let p = |nodes: &[Node]| law.of(&[nodes, &given].concat(), &state);
            (p(&[a, b]) * p(&[]) - p(&[a]) * p(&[b])).abs() < 1e-14
        });
        let separated = graph.separated(&graph.set([a]), &graph.set([b]), &graph.set(given));
        assert_eq!(separated, independent, "{text}");
    }
}

#[test]
fn textbook_formulas_come_out_as_printed() {
    for (graph, formula) in [
        ("X -> M -> Y", "P(Y | X)"),
        ("X <-> Y", "P(Y)"),
        ("X -> Y; X <-> Z; Z <-> Y", "P(Y | X)"),
        ("Z -> X -> Y; Z -> Y", "Σ_{Z} P(Z) P(Y | Z, X)"),
        ("Z -> X -> M -> Y; Z -> Y", "Σ_{Z} P(Z) P(Y | Z, X)"),
        (
            "X -> M -> Y; X <-> Y",
            "Σ_{M} P(M | X) Σ_{X'} P(X') P(Y | X', M)",
        ),
        (
            "W -> R -> X -> Y; W <-> X; W <-> Y",
            "[Σ_{W} P(W) P(X | W, R) P(Y | W, R, X)] / [Σ_{W} P(W) P(X | W, R)]",
        ),
    ] {
        assert_eq!(verdict(graph, "X", "Y").formula.unwrap(), formula);
    }
}

#[test]
fn the_papers_examples() {
    let first = "X -> Z1; X -> Y; Z1 -> Z2; Z1 -> Y; Z2 -> Y; X <-> Z2; Z1 <-> Y";
    assert_eq!(
        verdict(first, "X", "Z1 Z2 Y").formula.unwrap(),
        "P(Z1 | X) [Σ_{X'} P(X') P(Z2 | X', Z1)] P(Y | X, Z1, Z2)"
    );
    let second = "W -> R -> X -> Y; W <-> X; W <-> Y";
    assert_eq!(
        verdict(second, "W R X", "Y").formula.unwrap(),
        "[Σ_{W'} P(W') P(X | W', R) P(Y | W', R, X)] / [Σ_{W'} P(W') P(X | W', R)]"
    );
    assert_eq!(verdict(second, "X", "Y").free_variables, ["R"]);
    assert!(!verdict(second, "X", "W R Y").identifiable);
}

#[test]
fn an_instrument_leaves_a_hedge() {
    let hedge = verdict("Z -> X -> Y; X <-> Y", "X", "Y").hedge.unwrap();
    assert_eq!(
        (hedge.outer, hedge.inner),
        (vec!["X".into(), "Y".into()], vec!["Y".into()])
    );
}

#[test]
fn names_stay_text_in_latex() {
    let latex = verdict(r#"X12 -> "a_b\\input{%}""#, "X12", r"a_b\input{%}").latex;
    assert_eq!(
        latex.unwrap(),
        r"P(\text{a\_b\textbackslash{}input\{\%\}} \mid X_{12})"
    );
}

#[test]
fn large_graphs_are_answered() {
    let text = random_graph(&mut stream(0, "large", &[]), 3000, 400);
    let graph = Graph::parse(&text, "graph").unwrap();
    let treatment = (1000..)
        .find(|&node| graph.siblings(node).is_empty())
        .unwrap();
    assert!(verdict(&text, graph.name(treatment), graph.name(2999)).identifiable);
}
