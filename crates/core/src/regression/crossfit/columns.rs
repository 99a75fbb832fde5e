//! Covariates as ranks and labels, in an order that their contents alone decide.

use itertools::{Itertools, izip};

use crate::control::Control;
use crate::data::study::{Study, in_order};
use crate::data::table::Values;
use crate::data::variables::Unit;
use crate::regression::boosting::{Binned, BinnedColumn, MOST_BINS};
use crate::{Result, threads};

/// The series sees no gap between neighbouring values as wider than this many times the shortest range
/// that holds half of them. A code such as 999999999 then lies just beyond the rest.
const WIDEST_GAP: f64 = 2.0;

pub struct Columns {
    pub list: Vec<Covariate>,
    /// The job's other variables.
    pub others: Vec<Covariate>,
    /// For each row, a hash of its ranks and labels in all the job's variables.
    pub keys: Vec<u64>,
    /// The same, of the treatments alone, and increasing in a numeric one.
    pub strata: Vec<u64>,
}

pub struct Covariate {
    /// Each row's rank among the distinct numbers, or its label's rank by frequency.
    pub codes: Vec<u32>,
    /// The observations with each code.
    counts: Vec<f64>,
    /// For numbers: each code's value, with wide gaps closed, in standard units.
    pub values: Option<Vec<f32>>,
}

/// The finaliser of SplitMix64. Unlike a library's hasher, it is the same on every machine and version.
pub fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}

impl Columns {
    pub fn of(study: &Study, covariates: &[String], control: &Control) -> Result<Self> {
        let request = study.request;
        let others = (request.treatments.iter())
            .chain(&request.outcome)
            .chain(request.instruments())
            .chain(request.mediators())
            .chain(&request.weight);
        let names: Vec<&String> = covariates.iter().chain(others).unique().collect();
        let count = |row: usize| study.counts.as_ref().map_or(1.0, |counts| counts[row]);
        let mut list = threads::each(names.len(), |index| {
            control.check()?;
            Ok(match &study.column(names[index])?.values {
                Values::Numbers(numbers) => Covariate::of_numbers(numbers, count),
                Values::Labels { .. } => {
                    let coded = study.coded(names[index])?;
                    // A missing label is one more.
                    let missing = coded.levels.len() as u32;
                    Covariate::counted(
                        coded.codes.iter().map(|&code| code.min(missing)).collect(),
                        count,
                    )
                }
            })
        })?;
        let mut keys = keys_of(
            &list,
            names.iter().position(|name| *name == request.outcome()),
            request.seed,
            count,
        );
        // Labels of equal frequency are told apart by the rows that bear them.
        let mut refined = keys.clone();
        for column in list.iter_mut().filter(|column| column.values.is_none()) {
            let marks = column.rank_labels(&keys, count);
            for (key, &code) in refined.iter_mut().zip(&column.codes) {
                *key = key.wrapping_add(mix(marks[code as usize]));
            }
        }
        keys = refined.into_iter().map(mix).collect();
        let strata = match &request.treatments[..] {
            [only] if let Some(at) = names.iter().position(|name| *name == only) => {
                list[at].codes.iter().map(|&code| code.into()).collect()
            }
            _ => vec![0; study.rows()],
        };
        let others = list.split_off(covariates.iter().unique().count());
        list.sort_by_cached_key(|column| {
            let marks = izip!(0.., &column.codes, &keys).map(|(row, &code, key)| {
                mix(key ^ u64::from(code)).wrapping_mul(count(row) as u64)
            });
            marks.fold(0, u64::wrapping_add)
        });
        Ok(Self {
            list,
            others,
            keys,
            strata,
        })
    }

    /// The columns in quantile bins, for these rows in this order. The rarest labels share the last bin.
    pub fn binned(&self, rows: &[u32]) -> Binned {
        Binned::new(threads::map(self.list.len(), |index| {
            let column = &self.list[index];
            let total: f64 = column.counts.iter().sum();
            let most = ((2.0 * total.sqrt()) as usize).clamp(2, MOST_BINS);
            let mut of_code: Vec<u8> = (0..column.counts.len())
                .map(|code| code.min(most - 1) as u8)
                .collect();
            if column.values.is_some() && column.counts.len() > most {
                let (mut below, mut bin, mut last) = (0.0, 0, None);
                for (own, count) in of_code.iter_mut().zip(&column.counts) {
                    let quantile = ((below + count / 2.0) / total * most as f64) as usize;
                    bin += u8::from(last.replace(quantile).is_some_and(|last| last != quantile));
                    (*own, below) = (bin, below + count);
                }
            }
            BinnedColumn {
                bins: rows
                    .iter()
                    .map(|&row| of_code[column.codes[row as usize] as usize])
                    .collect(),
                is_ordered: column.values.is_some(),
            }
        }))
    }
}

/// A sum over the columns, so that their order is lost. Each is salted by how it goes with the outcome;
/// two rows with the same ranks in swapped columns would otherwise get one key.
fn keys_of(
    list: &[Covariate],
    outcome: Option<usize>,
    seed: u64,
    count: impl Fn(usize) -> f64,
) -> Vec<u64> {
    let tagged = |column: &Covariate| {
        let tags = column.tags();
        column
            .codes
            .iter()
            .map(|&code| tags[code as usize])
            .collect_vec()
    };
    let anchors = tagged(&list[outcome.unwrap_or(0)]);
    let mut keys = vec![mix(seed); anchors.len()];
    for tags in list.iter().map(tagged) {
        let marks = izip!(0.., &tags, &anchors).map(|(row, tag, anchor)| {
            mix(tag ^ anchor.rotate_left(1)).wrapping_mul(count(row) as u64)
        });
        let salt = marks.fold(0, u64::wrapping_add);
        izip!(&mut keys, tags).for_each(|(key, tag)| *key = key.wrapping_add(mix(tag ^ salt)));
    }
    keys.into_iter().map(mix).collect()
}

impl Covariate {
    fn counted(codes: Vec<u32>, count: impl Fn(usize) -> f64) -> Self {
        let mut counts = vec![0.0; codes.iter().max().map_or(0, |&last| last as usize + 1)];
        (codes.iter().enumerate()).for_each(|(row, &code)| counts[code as usize] += count(row));
        Self {
            codes,
            counts,
            values: None,
        }
    }

    fn of_numbers(numbers: &[f64], count: impl Fn(usize) -> f64) -> Self {
        let (mut codes, mut distinct) = (vec![0; numbers.len()], Vec::new());
        for row in in_order(numbers) {
            let number = numbers[row as usize];
            if distinct.last() != Some(&number) {
                distinct.push(number);
            }
            codes[row as usize] = distinct.len() as u32 - 1;
        }
        let mut column = Self::counted(codes, count);
        let half = distinct.len().div_ceil(2).max(2);
        let shortest = (distinct.windows(half)).fold(f64::INFINITY, |shortest, run| {
            shortest.min(run[half - 1] - run[0])
        });
        let gaps = distinct
            .windows(2)
            .map(|pair| (pair[1] - pair[0]).min(WIDEST_GAP * shortest));
        let mut closed = vec![0.0];
        gaps.for_each(|gap| closed.push(closed[closed.len() - 1] + gap));
        let total: f64 = column.counts.iter().sum();
        Unit::standardise(
            &mut closed,
            &column
                .counts
                .iter()
                .map(|count| count / total)
                .collect_vec(),
        );
        column.values = Some(closed.into_iter().map(|value| value as f32).collect());
        column
    }

    /// A row's number, or else whether it lacks the commonest label, as -1 or 1.
    pub fn number(&self, row: u32) -> f32 {
        let code = self.codes[row as usize];
        match &self.values {
            Some(values) => values[code as usize],
            None => 2.0 * code.min(1) as f32 - 1.0,
        }
    }

    pub fn levels(&self) -> usize {
        self.counts.len()
    }

    /// A hash for each code that neither units nor spelling change.
    fn tags(&self) -> Vec<u64> {
        let mut below = 0;
        let tag = |&count: &f64| {
            below += if self.values.is_some() {
                count as u64
            } else {
                0
            };
            mix(mix(below) ^ count as u64)
        };
        self.counts.iter().map(tag).collect()
    }

    /// Renumbers labels from the commonest down, and gives each a hash of its rows' keys.
    fn rank_labels(&mut self, keys: &[u64], count: impl Fn(usize) -> f64) -> Vec<u64> {
        let mut marks = vec![0_u64; self.levels()];
        for (row, &code, key) in izip!(0.., &self.codes, keys) {
            marks[code as usize] =
                marks[code as usize].wrapping_add(key.wrapping_mul(count(row) as u64));
        }
        let order = (0..self.levels())
            .sorted_by_key(|&code| (!(self.counts[code] as u64), marks[code]))
            .collect_vec();
        let mut ranks = vec![0; order.len()];
        order
            .iter()
            .zip(0..)
            .for_each(|(&code, rank)| ranks[code] = rank);
        self.codes
            .iter_mut()
            .for_each(|code| *code = ranks[*code as usize]);
        self.counts = order.iter().map(|&code| self.counts[code]).collect();
        order.iter().map(|&code| marks[code]).collect()
    }
}
