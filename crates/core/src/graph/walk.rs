//! Ancestors, districts and m-separation.

use super::{Graph, Node, NodeSet};

fn reach(seeds: &NodeSet, steps: &[Vec<Node>], allowed: impl Fn(Node) -> bool) -> NodeSet {
    let mut seen = seeds.clone();
    let mut pending: Vec<Node> = seeds.ones().collect();
    while let Some(node) = pending.pop() {
        let fresh = |&&next: &&Node| allowed(next) && !seen.put(next);
        pending.extend(steps[node].iter().filter(fresh));
    }
    seen
}

impl Graph {
    /// The seeds and their ancestors.
    pub fn ancestors(&self, seeds: &NodeSet) -> NodeSet {
        reach(seeds, &self.parents, |_| true)
    }

    /// The seeds and their ancestors along paths that stay in `within`.
    pub fn ancestors_within(&self, seeds: &NodeSet, within: &NodeSet) -> NodeSet {
        reach(seeds, &self.parents, |node| within.contains(node))
    }

    /// The seeds and their descendants.
    pub fn descendants(&self, seeds: &NodeSet) -> NodeSet {
        reach(seeds, &self.children, |_| true)
    }

    /// The seeds and the nodes joined to them by bidirected paths that stay in `within`.
    pub fn district(&self, seeds: &NodeSet, within: &NodeSet) -> NodeSet {
        reach(seeds, &self.siblings, |node| within.contains(node))
    }

    /// The districts of the subgraph on `within`, ordered by their first nodes.
    pub fn districts(&self, within: &NodeSet) -> Vec<NodeSet> {
        let mut left = within.clone();
        let mut districts = Vec::new();
        while let Some(first) = left.minimum() {
            let district = self.district(&self.set([first]), within);
            left.difference_with(&district);
            districts.push(district);
        }
        districts
    }

    /// The nodes and their parents.
    pub fn with_parents(&self, nodes: &NodeSet) -> NodeSet {
        let parents = nodes.ones().flat_map(|node| self.parents(node));
        self.set(parents.copied().chain(nodes.ones()))
    }

    /// The node, the earlier part of its district in `within`, and their parents. Given the rest of
    /// this set, the node is independent of all other earlier nodes of an ancestral set `within`.
    pub fn family(&self, node: Node, within: &NodeSet) -> NodeSet {
        let is_earlier = |other| other < node && within.contains(other);
        self.with_parents(&reach(&self.set([node]), &self.siblings, is_earlier))
    }

    /// The seeds and every node that an open path joins to them once `given` is known. That
    /// includes those nodes of `given` that still matter when the rest of `given` is known.
    pub fn connected(&self, seeds: &NodeSet, given: &NodeSet) -> NodeSet {
        self.walk(seeds, given, given)
    }

    /// Passes through a collider that is among `open`, and through any other node that is not `given`.
    fn walk(&self, seeds: &NodeSet, given: &NodeSet, open: &NodeSet) -> NodeSet {
        // A walk enters a node by an arrow's tail (0) or its head (1).
        let mut entered = [seeds.clone(), self.set([])];
        let mut pending: Vec<(Node, bool)> = seeds.ones().map(|node| (node, false)).collect();
        while let Some((node, by_head)) = pending.pop() {
            let mut go = |nodes: &[Node], by_head: bool| {
                let fresh = |&&next: &&Node| !entered[usize::from(by_head)].put(next);
                pending.extend(nodes.iter().filter(fresh).map(|&next| (next, by_head)));
            };
            if !given.contains(node) {
                go(self.children(node), true);
            }
            if by_head && open.contains(node) || !by_head && !given.contains(node) {
                go(self.parents(node), false);
                go(self.siblings(node), true);
            }
        }
        &entered[0] | &entered[1]
    }

    /// Whether `given` m-separates `a` from `b`, so that every model of the graph makes them
    /// independent. The three sets are disjoint.
    pub fn separated(&self, a: &NodeSet, b: &NodeSet, given: &NodeSet) -> bool {
        b.is_clear() || self.connected(a, given).is_disjoint(b)
    }

    /// A minimal part of `allowed` that separates `a` from `b`, and of those the nearest to `a`. If any
    /// part does, so do the allowed ancestors (van der Zander and Liśkiewicz 2020).
    pub fn separator(&self, a: &NodeSet, b: &NodeSet, allowed: &NodeSet) -> Option<NodeSet> {
        let ends = a | b;
        let ancestors = self.ancestors(&ends);
        // A walk in the moral graph of the ancestors, where every collider is open.
        let reach = |seeds, given: &NodeSet| self.walk(seeds, given, &ancestors);
        let given = &(&ancestors ^ &ends) & allowed;
        let reached = reach(a, &given);
        let near = &reached & &given;
        reached.is_disjoint(b).then(|| &reach(b, &near) & &near)
    }
}
