//! A number so far from the rest of its column that it may be a code or a slip.

use multiversion::multiversion;

/// Any number is wild at so many times the range of the others beyond them.
const FAR: f64 = 100.0;

/// The least or greatest of `numbers`, if wild, and the least and greatest of the others. Only a note
/// rests on this: the value is kept.
pub fn find(numbers: &[f64], least: f64, greatest: f64) -> Option<(f64, [f64; 2])> {
    let [low, high] = inner_extent(numbers, least, greatest);
    let (above, below) = (greatest - high, low - least);
    // Two wild ends would each hide the other.
    if low < high && above.min(below) > FAR * (high - low) {
        return Some((greatest, [low, high]));
    }
    let is_wild = |&(value, gap, [from, to]): &(f64, f64, [f64; 2])| {
        from < to && gap > (to - from) * if is_nines(value) { 1.0 } else { FAR }
    };
    let ends = [
        (greatest, above, [least, high]),
        (least, below, [low, greatest]),
    ];
    let (value, _, others) = ends.into_iter().find(is_wild)?;
    Some((value, others))
}

/// The extent of the numbers between the ends. Separate lanes let it vectorise.
#[multiversion(targets("x86_64+avx2"))]
fn inner_extent(numbers: &[f64], least: f64, greatest: f64) -> [f64; 2] {
    const LANES: usize = 8;
    let (mut low, mut high) = ([greatest; LANES], [least; LANES]);
    let (chunks, rest) = numbers.as_chunks::<LANES>();
    let mut last = [f64::NAN; LANES];
    last[..rest.len()].copy_from_slice(rest);
    for chunk in chunks.iter().chain([&last]) {
        for ((&x, low), high) in chunk.iter().zip(&mut low).zip(&mut high) {
            *low = if (x > least) & (x < *low) { x } else { *low };
            *high = if (x < greatest) & (x > *high) {
                x
            } else {
                *high
            };
        }
    }
    [
        low.into_iter().fold(greatest, f64::min),
        high.into_iter().fold(least, f64::max),
    ]
}

/// Surveys write -9, 99 or 9999 for no answer.
fn is_nines(number: f64) -> bool {
    let digits = number.abs().to_string();
    digits.bytes().all(|digit| digit == b'9')
}
