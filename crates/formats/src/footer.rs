//! The totals and remarks that people write below a table.

use super::draft::Draft;
use super::number::Form;

const TOTAL_WORDS: [&str; 6] = ["total", "totals", "grand total", "sum", "average", "mean"];

/// Whether `row`, the last one, is no observation.
pub fn is_footer(drafts: &[Draft], row: usize) -> bool {
    let filled = |row: usize| {
        drafts
            .iter()
            .filter(move |draft| draft.cell(row).0 != Form::Empty)
    };
    let (words, numbers): (Vec<&Draft>, Vec<&Draft>) =
        filled(row).partition(|draft| draft.cell(row).0 == Form::Word);
    let caption = words
        .first()
        .and_then(|draft| draft.word(row))
        .map(|word| String::from_utf8_lossy(word).to_lowercase());
    let caption = caption.unwrap_or_default();
    let is_named_total = TOTAL_WORDS.contains(&caption.trim_end_matches(':'));
    let is_remark =
        filled(row).count() == 1 && filled(0).count() > 1 && caption.contains([' ', ':']);
    let is_new = |draft: &&Draft| {
        let mut words = Form::Word.places(&draft.forms);
        let first = words.find(|&entry| draft.values[entry] == draft.cell(row).1);
        first.is_some_and(|entry| draft.repeats.first_row_of(entry) == row)
    };
    (is_named_total || is_remark || (words.len() <= 1 && holds_sums(&numbers, row)))
        && words.first().is_none_or(is_new)
}

/// Every number is the sum of those above it, in a way that chance would hardly give.
fn holds_sums(drafts: &[&Draft], row: usize) -> bool {
    let addends = drafts.iter().map(|draft| {
        let once = (0..draft.forms.len()).map(|entry| (entry, 1));
        let (count, sum) = (once.chain(draft.repeats.extras()))
            .filter(|&(entry, _)| draft.forms[entry].is_number() && draft.values[entry] != 0.0)
            .fold((0, 0.0), |(count, sum), (entry, rows)| {
                (count + rows, sum + rows as f64 * draft.values[entry])
            });
        let (_, last) = draft.cell(row);
        let above = sum - last;
        (above != 0.0 && (last - above).abs() <= 1e-6 * above.abs()).then(|| count - 1)
    });
    addends
        .collect::<Option<Vec<_>>>()
        .is_some_and(|counts| counts.iter().any(|&count| count >= 4))
}
