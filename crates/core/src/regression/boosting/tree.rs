//! One tree, grown leaf by leaf from histograms (Ke et al. 2017).

use std::ops::Range;

use multiversion::multiversion;

use super::{Binned, Loss, MOST_BINS};

const LEAVES: usize = 8;
/// Each leaf is shrunk as if by so many observations with no residual, and must hold as many real ones.
const PRIOR: f32 = 5.0;
const BLOCK: usize = 2_048;

/// Sums of residuals and of second derivatives.
type Sums = [f32; 2];
type Histogram = [Sums; MOST_BINS];

/// Rows of `leaf` whose bin in `column` is from `first` to `first + span` move to the next new leaf.
#[derive(Clone, Copy)]
struct Rule {
    leaf: u8,
    column: usize,
    first: u8,
    span: u8,
}

pub struct Tree {
    rules: Vec<Rule>,
    values: [f32; LEAVES],
}

struct Leaf {
    rows: Range<usize>,
    sums: Sums,
    /// Which of the grower's sets of histograms is its own.
    slot: usize,
    best: Option<Cut>,
}

#[derive(Clone, Copy)]
struct Cut {
    gain: f32,
    rule: Rule,
    moved: Sums,
}

/// Space that one tree after another reuses.
pub struct Grower<'a> {
    binned: &'a Binned,
    loss: Loss,
    prior: f32,
    rows: Vec<(u32, Sums)>,
    spare: Vec<(u32, Sums)>,
    /// The columns that trees may split, and a set of histograms of them for each leaf.
    columns: Vec<usize>,
    histograms: Vec<Vec<Histogram>>,
    /// The best split that each column has offered since all were opened.
    gains: Vec<f32>,
}

fn plus(a: Sums, b: Sums) -> Sums {
    [a[0] + b[0], a[1] + b[1]]
}

fn minus(a: Sums, b: Sums) -> Sums {
    [a[0] - b[0], a[1] - b[1]]
}

impl<'a> Grower<'a> {
    pub fn new(binned: &'a Binned, loss: Loss) -> Self {
        Self {
            binned,
            loss,
            prior: PRIOR * loss.unit_curvature(),
            rows: Vec::new(),
            spare: Vec::new(),
            columns: Vec::new(),
            histograms: vec![vec![[[0.0; 2]; MOST_BINS]; binned.columns.len()]; LEAVES],
            gains: Vec::new(),
        }
    }

    pub fn open_all_columns(&mut self) {
        self.columns = (0..self.binned.columns.len()).collect();
        self.gains = vec![0.0; self.columns.len()];
    }

    /// Keeps those that offered the best splits: twice the √p of a random forest, and enough to fill a tree.
    pub fn keep_best_columns(&mut self) {
        self.columns
            .sort_by(|&a, &b| self.gains[b].total_cmp(&self.gains[a]));
        self.columns
            .truncate((2 * self.gains.len().isqrt()).max(LEAVES));
        self.columns.sort_unstable();
    }

    pub fn grow(&mut self, rows: impl Iterator<Item = (u32, Sums)>) -> Tree {
        self.rows.clear();
        rows.for_each(|row| self.rows.push(row));
        self.spare.resize(self.rows.len(), (0, [0.0; 2]));
        self.count(0, 0..self.rows.len());
        let sums = self.histograms[0][0][..self.binned.sizes[self.columns[0]]]
            .iter()
            .copied()
            .fold([0.0; 2], plus);
        let mut leaves = vec![Leaf {
            rows: 0..self.rows.len(),
            sums,
            slot: 0,
            best: self.best_cut(0, 0, sums),
        }];
        let mut rules = Vec::with_capacity(LEAVES);
        while leaves.len() < LEAVES
            && let Some(cut) = leaves
                .iter()
                .filter_map(|leaf| leaf.best)
                .max_by(|a, b| a.gain.total_cmp(&b.gain))
        {
            let (old, new) = (usize::from(cut.rule.leaf), leaves.len());
            rules.push(cut.rule);
            let Range { start, end } = leaves[old].rows;
            let is_last = new + 1 == LEAVES;
            let middle = if is_last {
                end
            } else {
                self.partition(start..end, cut.rule)
            };
            let rows = [start..middle, middle..end];
            let sums = [minus(leaves[old].sums, cut.moved), cut.moved];
            // The smaller side is counted, and the larger is what remains of their parent.
            let smaller = usize::from(rows[1].len() < rows[0].len());
            let mut slots = [leaves[old].slot; 2];
            slots[smaller] = new;
            if !is_last {
                self.count(new, rows[smaller].clone());
                self.subtract(leaves[old].slot, new);
            }
            let [stayed, moved] = [(0, old), (1, new)].map(|(side, leaf)| Leaf {
                rows: rows[side].clone(),
                sums: sums[side],
                slot: slots[side],
                best: if is_last {
                    None
                } else {
                    self.best_cut(leaf, slots[side], sums[side])
                },
            });
            leaves[old] = stayed;
            leaves.push(moved);
        }
        let mut values = [0.0; LEAVES];
        for (value, leaf) in values.iter_mut().zip(&leaves) {
            *value = self
                .loss
                .safe_step(leaf.sums[0] / (leaf.sums[1] + self.prior));
        }
        Tree { rules, values }
    }

    fn count(&mut self, slot: usize, rows: Range<usize>) {
        let (histograms, width) = (&mut self.histograms[slot][..], self.binned.columns.len());
        for (histogram, &column) in histograms.iter_mut().zip(&self.columns) {
            histogram[..self.binned.sizes[column]].fill([0.0; 2]);
        }
        for &(row, sums) in &self.rows[rows] {
            let bins = &self.binned.by_row[row as usize * width..][..width];
            for (histogram, &column) in histograms.iter_mut().zip(&self.columns) {
                let bin = &mut histogram[usize::from(bins[column])];
                *bin = plus(*bin, sums);
            }
        }
    }

    fn subtract(&mut self, from: usize, part: usize) {
        let [from, part] = self
            .histograms
            .get_disjoint_mut([from, part])
            .expect("two slots");
        for ((from, part), &column) in from.iter_mut().zip(part).zip(&self.columns) {
            let size = self.binned.sizes[column];
            let pairs = from[..size]
                .as_flattened_mut()
                .iter_mut()
                .zip(part[..size].as_flattened());
            pairs.for_each(|(from, part)| *from -= part);
        }
    }

    /// Puts the rows that stay first, and says where they end.
    fn partition(&mut self, rows: Range<usize>, rule: Rule) -> usize {
        let (bins, own) = (
            &self.binned.columns[rule.column].bins,
            &mut self.rows[rows.clone()],
        );
        let (mut stayed, mut moved) = (0, 0);
        for index in 0..own.len() {
            // Writing to both sides leaves no branch to mispredict.
            let row = own[index];
            let moves = usize::from(bins[row.0 as usize].wrapping_sub(rule.first) <= rule.span);
            (own[stayed], self.spare[moved]) = (row, row);
            (stayed, moved) = (stayed + 1 - moves, moved + moves);
        }
        own[stayed..].copy_from_slice(&self.spare[..moved]);
        rows.start + stayed
    }

    fn best_cut(&mut self, leaf: usize, slot: usize, total: Sums) -> Option<Cut> {
        if total[1] < 2.0 * self.prior {
            return None;
        }
        let unsplit = total[0] * total[0] / (total[1] + self.prior);
        let mut best: Option<Cut> = None;
        let mut running = [[0.0; 2]; MOST_BINS];
        for (&column, histogram) in self.columns.iter().zip(&self.histograms[slot]) {
            let (size, is_ordered) = (
                self.binned.sizes[column],
                self.binned.columns[column].is_ordered,
            );
            let mut sides = &histogram[..size];
            if is_ordered {
                accumulate(&mut running, sides);
                sides = &running[..size - 1];
            }
            let (fit, bin) = best_side(sides, total, self.prior);
            self.gains[column] = self.gains[column].max(fit - unsplit);
            if fit - unsplit > best.map_or(0.0, |best| best.gain) {
                let (first, span) = if is_ordered { (0, bin) } else { (bin, 0) };
                let rule = Rule {
                    leaf: leaf as u8,
                    column,
                    first,
                    span,
                };
                best = Some(Cut {
                    gain: fit - unsplit,
                    rule,
                    moved: sides[usize::from(bin)],
                });
            }
        }
        best
    }
}

/// Running totals, two bins at a time, which halves the chain of dependent additions.
fn accumulate(running: &mut Histogram, bins: &[Sums]) {
    let mut sum = [0.0; 2];
    let (pairs, odd) = bins.as_chunks::<2>();
    for (running, &[first, second]) in running.as_chunks_mut::<2>().0.iter_mut().zip(pairs) {
        *running = [plus(sum, first), plus(sum, plus(first, second))];
        sum = running[1];
    }
    odd.iter()
        .for_each(|&last| running[bins.len() - 1] = plus(sum, last));
}

/// The greatest fall in the loss from parting one of `sides` from the rest, and which side gives it.
#[multiversion(targets = "simd")]
fn best_side(sides: &[Sums], total: Sums, prior: f32) -> (f32, u8) {
    let mut best = 0_u32;
    for (bin, &[residual, weight]) in (0..sides.len() as u32).zip(sides) {
        let (other_residual, other_weight) = (total[0] - residual, total[1] - weight);
        let fit = residual * residual / (weight + prior)
            + other_residual * other_residual / (other_weight + prior);
        // Positive floats order as their bits do. With the bin in the last byte, one integer maximum finds both.
        let packed = fit.to_bits() & !0xff | bin;
        best = best.max(if (weight >= prior) & (other_weight >= prior) {
            packed
        } else {
            0
        });
    }
    (f32::from_bits(best & !0xff), best as u8)
}

impl Tree {
    pub fn add_to(&self, scores: &mut [f32], binned: &Binned, rate: f32) {
        let values = self.values.map(|value| rate * value);
        for (block, scores) in scores.chunks_mut(BLOCK).enumerate() {
            let leaves = &mut [0; BLOCK][..scores.len()];
            for (new, rule) in (1..).zip(&self.rules) {
                apply(
                    *rule,
                    new,
                    &binned.columns[rule.column].bins[block * BLOCK..],
                    leaves,
                );
            }
            add_values(scores, leaves, values);
        }
    }
}

/// A choice among constants takes vector instructions, where looking one up does not.
#[multiversion(targets = "simd")]
fn add_values(scores: &mut [f32], leaves: &[u8], values: [f32; LEAVES]) {
    let [a, b, c, d, e, f, g, h] = values;
    for (score, &leaf) in scores.iter_mut().zip(leaves) {
        let pick = |bit: u32, no: f32, yes: f32| if u32::from(leaf) & bit == 0 { no } else { yes };
        *score += pick(
            4,
            pick(2, pick(1, a, b), pick(1, c, d)),
            pick(2, pick(1, e, f), pick(1, g, h)),
        );
    }
}

/// A rule tests every row's byte at once, which is far quicker than walking each row down the tree.
#[multiversion(targets = "simd")]
fn apply(rule: Rule, new: u8, bins: &[u8], leaves: &mut [u8]) {
    for (leaf, bin) in leaves.iter_mut().zip(bins) {
        let moves = (*leaf == rule.leaf) & (bin.wrapping_sub(rule.first) <= rule.span);
        *leaf = if moves { new } else { *leaf };
    }
}
