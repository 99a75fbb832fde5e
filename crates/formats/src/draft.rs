//! A column while it is read: every cell is kept, and its type is settled at the end.

use indexmap::IndexSet;

use super::number::{self, Form};
use causal_bounds_core::data::table::Repeats;

/// One value of a file, before its column has a type.
#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    Empty,
    Number(f64),
    Text(String),
}

impl Cell {
    pub fn is_blank(&self) -> bool {
        match self {
            Self::Empty => true,
            Self::Number(_) => false,
            Self::Text(text) => text.trim().is_empty(),
        }
    }
}

/// What is known of a column's type before its cells are seen.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Unknown,
    /// The user lists it in `numeric`.
    Numeric,
    /// The user lists it in `categorical`.
    Categorical,
    /// The file marks it as categorical.
    Marked,
}

#[derive(Debug, Clone, Default)]
pub struct Draft {
    pub kind: Kind,
    /// For each entry. A word's value is the index of its text in `words`.
    pub values: Vec<f64>,
    pub forms: Vec<Form>,
    pub repeats: Repeats,
    pub words: IndexSet<Box<[u8]>, foldhash::fast::RandomState>,
    /// The entries whose numbers came with a percent or currency sign.
    pub symbols: Vec<(u32, char)>,
    /// The length of all `words`.
    word_bytes: usize,
}

impl Draft {
    pub fn of(kind: Kind) -> Self {
        Self {
            kind,
            ..Self::default()
        }
    }

    /// The user's word comes before the file's.
    pub fn mark_categorical(&mut self) {
        if self.kind == Kind::Unknown {
            self.kind = Kind::Marked;
        }
    }

    /// Whether text is kept as written, even if it looks like a number.
    #[inline]
    pub fn is_verbatim(&self) -> bool {
        matches!(self.kind, Kind::Categorical | Kind::Marked)
    }

    /// The bytes that the words take while they become labels: three copies, and their places in tables.
    pub fn word_memory(&self) -> u64 {
        (3 * self.word_bytes + 200 * self.words.len()) as u64
    }

    /// In rows.
    pub fn len(&self) -> usize {
        self.forms.len() + self.repeats.extra_rows()
    }

    #[inline]
    fn push_form(&mut self, value: f64, form: Form) {
        self.values.push(value);
        self.forms.push(form);
    }

    #[inline]
    pub fn extend(&mut self, values: &[f64], forms: &[Form]) {
        self.values.extend_from_slice(values);
        self.forms.extend_from_slice(forms);
    }

    pub fn reserve(&mut self, rows: usize) {
        self.values.reserve(rows);
        self.forms.reserve(rows);
    }

    /// Adds empty cells, or removes the last ones.
    pub fn resize(&mut self, rows: usize) {
        let mut entries = self.forms.len() + rows.saturating_sub(self.len());
        for _ in rows..self.len() {
            entries -= usize::from(self.repeats.pop(entries));
        }
        self.values.resize(entries, f64::NAN);
        self.forms.resize(entries, Form::Empty);
        let kept = (self.symbols).partition_point(|&(entry, _)| (entry as usize) < entries);
        self.symbols.truncate(kept);
    }

    pub fn push_empty(&mut self) {
        self.push_form(f64::NAN, Form::Empty);
    }

    #[inline]
    pub fn push_number(&mut self, value: f64) {
        match value {
            _ if value.is_finite() => self.push_form(value, Form::Silent),
            _ if value.is_nan() => self.push_empty(),
            _ => self.push_word(value.to_string().as_bytes()),
        }
    }

    /// Adds numbers that are finite, in loops that vectorise.
    pub fn extend_finite(&mut self, numbers: impl Iterator<Item = f64>) {
        self.values.extend(numbers);
        self.forms.resize(self.values.len(), Form::Silent);
    }

    /// Takes 0.1 in single precision to mean 0.1, as it would in a CSV file.
    pub fn push_single(&mut self, value: f32) {
        if value as i32 as f32 == value {
            self.push_number(value.into());
        } else {
            let shortest = fast_float2::parse(zmij::Buffer::new().format(value));
            self.push_number(shortest.unwrap_or(value.into()));
        }
    }

    /// Keeps the digits of an identifier that a float cannot hold.
    pub fn push_whole(&mut self, value: i128) {
        if value.unsigned_abs() < number::EXACT_WHOLE as u128 {
            self.push_form(value as i64 as f64, Form::Silent);
        } else {
            self.push_text(value.to_string().as_bytes());
        }
    }

    pub fn push_text(&mut self, text: &[u8]) {
        let text = text.trim_ascii();
        match number::plain(text) {
            Some((value, form)) if !self.is_verbatim() => self.push_form(value, form),
            _ if text.is_empty() => self.push_empty(),
            _ => self.push_unusual(text),
        }
    }

    pub fn push(&mut self, cell: &Cell) {
        match cell {
            Cell::Empty => self.push_empty(),
            Cell::Number(number) => self.push_number(*number),
            Cell::Text(text) => self.push_text(text.as_bytes()),
        }
    }

    fn push_unusual(&mut self, bytes: &[u8]) {
        if let Some(index) = self.words.get_index_of(bytes) {
            return self.push_form(index as f64, Form::Word);
        }
        let Ok(text) = str::from_utf8(bytes).map(tidy) else {
            return self.push_word(bytes);
        };
        match number::written(text) {
            Some(number) if !self.is_verbatim() => {
                let entry = self.forms.len() as u32;
                self.symbols
                    .extend(number.symbol.map(|symbol| (entry, symbol)));
                self.push_form(number.value, number.form);
            }
            _ if text.is_empty() => self.push_empty(),
            _ => self.push_word(text.as_bytes()),
        }
    }

    fn push_word(&mut self, word: &[u8]) {
        let index = self.add_word(word.into());
        self.push_form(index, Form::Word);
    }

    /// Gives its value as a cell.
    fn add_word(&mut self, word: Box<[u8]>) -> f64 {
        let bytes = word.len();
        let (index, is_new) = self.words.insert_full(word);
        self.word_bytes += usize::from(is_new) * bytes;
        index as f64
    }

    /// The form and value of a row's cell.
    pub fn cell(&self, row: usize) -> (Form, f64) {
        let entry = self.repeats.entry_of(row);
        (self.forms[entry], self.values[entry])
    }

    pub fn word(&self, row: usize) -> Option<&[u8]> {
        let (form, value) = self.cell(row);
        (form == Form::Word).then(|| &*self.words[value as usize])
    }

    pub fn append(&mut self, later: Self) {
        let start = self.forms.len();
        self.repeats.append(later.repeats, start);
        self.extend(&later.values, &later.forms);
        let moved = |(entry, symbol)| (entry + start as u32, symbol);
        self.symbols.extend(later.symbols.into_iter().map(moved));
        if later.words.is_empty() {
            return;
        }
        let renumber = |word| self.add_word(word);
        let indices: Vec<f64> = later.words.into_iter().map(renumber).collect();
        for entry in Form::Word.places(&self.forms[start..]) {
            let value = &mut self.values[start + entry];
            *value = indices[*value as usize];
        }
    }
}

/// Text without outer spaces, or the quotes that a space after the separator leaves in place.
pub fn tidy(text: &str) -> &str {
    let text = text
        .trim_matches(|c: char| c.is_whitespace() || ['\0', '\u{feff}', '\u{200b}'].contains(&c));
    let unquoted = text
        .strip_prefix('"')
        .and_then(|text| text.strip_suffix('"'));
    unquoted
        .filter(|inner| !inner.contains('"'))
        .map_or(text, str::trim)
}
