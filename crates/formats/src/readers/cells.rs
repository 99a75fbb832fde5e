//! A block's fields as cells, a column at a time.

use foldhash::HashMap;

use super::decimal::{BATCH, Decimals};
use super::fields::{Fields, Span};
use crate::draft::Draft;
use crate::number::Form;
use causal_bounds_core::data::table::Repeats;

const SLOT_BITS: u32 = 12;
/// A column is taken to have many values once it shows this many, and one more for every two rows.
const FIRST_VALUES: usize = 12;

/// Fills the empty `drafts`, one for each column.
pub fn fill(fields: &Fields, drafts: &mut [Draft]) {
    let (text, width) = (&fields.text[..], drafts.len());
    let (mut spans, mut coder, mut decimals) = (Vec::new(), Coder::new(text), Decimals::new());
    for (column, draft) in drafts.iter_mut().enumerate() {
        fields.column(column, width, &mut spans);
        match coder.code(&spans) {
            Some(repeats) => {
                push_all(text, &coder.distinct, &mut decimals, draft);
                draft.repeats = repeats;
            }
            None => push_all(text, &spans, &mut decimals, draft),
        }
    }
}

fn push_all(text: &[u8], spans: &[Span], decimals: &mut Decimals, draft: &mut Draft) {
    let field = |&(start, end): &Span| &text[start as usize..end as usize];
    draft.reserve(spans.len());
    if draft.is_verbatim() {
        return spans.iter().for_each(|span| draft.push_text(field(span)));
    }
    for spans in spans.chunks(BATCH) {
        decimals.read(text, spans);
        let (values, forms) = (
            &decimals.values[..spans.len()],
            &decimals.forms[..spans.len()],
        );
        let mut done = 0;
        for other in Form::Empty
            .places(forms)
            .filter(|&index| spans[index].0 < spans[index].1)
        {
            draft.extend(&values[done..other], &forms[done..other]);
            draft.push_text(field(&spans[other]));
            done = other + 1;
        }
        draft.extend(&values[done..], &forms[done..]);
    }
}

/// Numbers the distinct fields of a column.
struct Coder<'a> {
    text: &'a [u8],
    distinct: Vec<Span>,
    codes: HashMap<&'a [u8], u8>,
    /// Recent fields of up to seven bytes, each with its column's turn and its code.
    recent: Vec<(u64, u32, u8)>,
    turn: u32,
}

impl<'a> Coder<'a> {
    fn new(text: &'a [u8]) -> Self {
        Self {
            text,
            distinct: Vec::new(),
            codes: HashMap::default(),
            recent: vec![(0, 0, 0); 1 << SLOT_BITS],
            turn: 0,
        }
    }

    /// `None` if the column has many values.
    fn code(&mut self, spans: &[Span]) -> Option<Repeats> {
        self.distinct.clear();
        self.codes.clear();
        self.turn += 1;
        let (text, turn) = (self.text, self.turn);
        let (mut codes, mut counts) = (vec![0; spans.len()], [0; 256]);
        for (row, (&span, code)) in spans.iter().zip(&mut codes).enumerate() {
            let length = span.1 - span.0;
            *code = match text[span.0 as usize..].first_chunk().filter(|_| length < 8) {
                Some(&bytes) => {
                    // The top byte of the key is free for a bit that marks the length.
                    let end = 1 << (8 * length);
                    let key = u64::from_le_bytes(bytes) & (end - 1) | end;
                    let slot =
                        (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize;
                    if (self.recent[slot].0, self.recent[slot].1) != (key, turn) {
                        self.recent[slot] = (key, turn, self.look_up(span, row)?);
                    }
                    self.recent[slot].2
                }
                None => self.look_up(span, row)?,
            };
            counts[usize::from(*code)] += 1;
        }
        Some(Repeats::new(codes, counts[..self.distinct.len()].to_vec()))
    }

    #[inline(never)]
    fn look_up(&mut self, span: Span, row: usize) -> Option<u8> {
        let field = &self.text[span.0 as usize..span.1 as usize];
        if let Some(&code) = self.codes.get(field) {
            return Some(code);
        }
        let code = u8::try_from(self.distinct.len()).ok();
        let code = code.filter(|&code| usize::from(code) < FIRST_VALUES + row / 2)?;
        self.distinct.push(span);
        self.codes.insert(field, code);
        Some(code)
    }
}
