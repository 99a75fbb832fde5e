//! The totals and remarks that people write below a table.

use super::draft::{Draft, Form};

const TOTAL_WORDS: [&str; 6] = ["total", "totals", "grand total", "sum", "average", "mean"];

/// Whether `row`, the last one, is no observation.
pub fn is_footer(drafts: &[Draft], row: usize) -> bool {
    let filled = |row: usize| {
        drafts
            .iter()
            .filter(move |draft| draft.forms[row] != Form::Empty)
    };
    let (words, numbers): (Vec<&Draft>, Vec<&Draft>) =
        filled(row).partition(|draft| draft.forms[row] == Form::Word);
    let caption = words
        .first()
        .and_then(|draft| draft.word(row))
        .map(|word| String::from_utf8_lossy(word).to_lowercase());
    let caption = caption.unwrap_or_default();
    let is_named_total = TOTAL_WORDS.contains(&caption.trim_end_matches(':'));
    let is_remark =
        filled(row).count() == 1 && filled(0).count() > 1 && caption.contains([' ', ':']);
    let is_new = |draft: &&Draft| (0..row).all(|earlier| draft.word(earlier) != draft.word(row));
    (is_named_total || is_remark || (words.len() <= 1 && holds_sums(&numbers, row)))
        && words.first().is_none_or(is_new)
}

/// Every number is the sum of those above it, in a way that chance would hardly give.
fn holds_sums(drafts: &[&Draft], row: usize) -> bool {
    let above = |draft: &Draft| {
        let cells = draft.forms[..row].iter().zip(&draft.values);
        cells
            .filter(|(form, value)| matches!(form, Form::Number(_)) && **value != 0.0)
            .fold((0, 0.0), |(count, sum), (_, value)| {
                (count + 1, sum + value)
            })
    };
    let addends = drafts.iter().map(|draft| {
        let (count, sum): (usize, f64) = above(draft);
        ((draft.values[row] - sum).abs() <= 1e-6 * sum.abs())
            .then_some(count)
            .filter(|_| sum != 0.0)
    });
    addends
        .collect::<Option<Vec<_>>>()
        .is_some_and(|counts| counts.iter().any(|&count| count >= 4))
}
