//! Where a stretch of rows has few distinct cells, each is kept once, as an entry, and a row is a byte.
//! Every other row is an entry of its own. Entries are in the order in which they first occur.

/// Which entry each row of a column holds.
#[derive(Debug, Clone, Default)]
pub struct Repeats {
    runs: Vec<Run>,
}

#[derive(Debug, Clone)]
struct Run {
    first_row: usize,
    first_entry: usize,
    /// Each row's entry, counted from the first.
    codes: Vec<u8>,
    /// How many rows hold each entry.
    counts: Vec<u32>,
}

impl Run {
    fn end_row(&self) -> usize {
        self.first_row + self.codes.len()
    }

    fn end_entry(&self) -> usize {
        self.first_entry + self.counts.len()
    }
}

impl Repeats {
    /// For a column that is one stretch.
    pub fn new(codes: Vec<u8>, counts: Vec<u32>) -> Self {
        let run = (codes.len() > counts.len()).then_some(Run {
            first_row: 0,
            first_entry: 0,
            codes,
            counts,
        });
        Self {
            runs: run.into_iter().collect(),
        }
    }

    /// How many more rows there are than entries.
    pub fn extra_rows(&self) -> usize {
        let last = self.runs.last();
        last.map_or(0, |run| run.end_row() - run.end_entry())
    }

    /// The entries that may be repeated, each with its rows beyond the first.
    pub fn extras(&self) -> impl Iterator<Item = (usize, usize)> {
        self.runs.iter().flat_map(|run| {
            (run.first_entry..).zip(run.counts.iter().map(|&count| count as usize - 1))
        })
    }

    /// How many rows repeat an entry for which `wanted` is true.
    pub fn extra_rows_where(&self, wanted: impl Fn(usize) -> bool) -> usize {
        let extras = self.extras().filter(|&(entry, _)| wanted(entry));
        extras.map(|(_, rows)| rows).sum()
    }

    /// Adds the rows of `later` after these, which have so many `entries`.
    pub fn append(&mut self, later: Self, entries: usize) {
        let rows = entries + self.extra_rows();
        self.runs.extend(later.runs.into_iter().map(|run| Run {
            first_row: run.first_row + rows,
            first_entry: run.first_entry + entries,
            ..run
        }));
    }

    /// Removes the last row. True if the last of the `entries` is to go with it.
    pub fn pop(&mut self, entries: usize) -> bool {
        let Some(run) = self
            .runs
            .last_mut()
            .filter(|run| run.end_entry() == entries)
        else {
            return true;
        };
        let code = usize::from(run.codes.pop().expect("no run is empty"));
        run.counts[code] -= 1;
        let is_gone = run.counts.pop_if(|count| *count == 0).is_some();
        self.runs.pop_if(|run| run.codes.is_empty());
        is_gone
    }

    pub fn entry_of(&self, row: usize) -> usize {
        let before = self.runs.partition_point(|run| run.first_row <= row);
        match self.runs[..before].last() {
            None => row,
            Some(run) => match run.codes.get(row - run.first_row) {
                Some(&code) => run.first_entry + usize::from(code),
                None => run.end_entry() + (row - run.end_row()),
            },
        }
    }

    pub fn first_row_of(&self, entry: usize) -> usize {
        let before = self.runs.partition_point(|run| run.first_entry <= entry);
        let Some(run) = self.runs[..before].last() else {
            return entry;
        };
        let holds_it = |&code: &u8| run.first_entry + usize::from(code) == entry;
        match run.codes.iter().position(holds_it) {
            Some(row) => run.first_row + row,
            None => run.end_row() + (entry - run.end_entry()),
        }
    }

    /// Visits the rows' items in order, a stretch at a time, given each entry's.
    pub fn visit<T: Copy>(&self, entries: &[T], mut visit: impl FnMut(&[T])) {
        let (mut done, mut rows) = (0, Vec::new());
        for run in &self.runs {
            visit(&entries[done..run.first_entry]);
            done = run.end_entry();
            // No byte can index past this table, so the loop needs no checks.
            let mut table = [entries[run.first_entry]; 256];
            table[..run.counts.len()].copy_from_slice(&entries[run.first_entry..done]);
            rows.clear();
            rows.extend(run.codes.iter().map(|&code| table[usize::from(code)]));
            visit(&rows);
        }
        visit(&entries[done..]);
    }

    /// Each row's item, given each entry's.
    pub fn spread<T: Copy>(&self, entries: Vec<T>) -> Vec<T> {
        if self.runs.is_empty() {
            return entries;
        }
        let mut rows = Vec::with_capacity(entries.len() + self.extra_rows());
        self.visit(&entries, |stretch| rows.extend_from_slice(stretch));
        rows
    }
}
