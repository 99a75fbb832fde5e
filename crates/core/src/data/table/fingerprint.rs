//! A hash of a column that is the same in every build and on every machine.

use multiversion::multiversion;

use super::Values;
use super::repeats::Repeats;

const STEP: u64 = 0x9e37_79b9_7f4a_7c15;

/// A sum of one term for each word and its place, so that no step waits for the one before.
#[derive(Default)]
struct Hash {
    sum: u64,
    words: u64,
}

pub fn of(entries: &Values, repeats: &Repeats) -> u64 {
    let mut hash = Hash::default();
    match entries {
        Values::Numbers(numbers) => {
            // Adding zero folds -0 into 0.
            let bits = |x: f64| {
                if x.is_nan() {
                    u64::MAX
                } else {
                    (x + 0.0).to_bits()
                }
            };
            repeats.visit(numbers, |rows| add(&mut hash, rows, bits));
        }
        Values::Labels { codes, labels } => {
            let text: Vec<u8> = labels
                .iter()
                .flat_map(|label| label.bytes().chain([0xff]))
                .collect();
            add(&mut hash, &text, u64::from);
            repeats.visit(codes, |rows| add(&mut hash, rows, u64::from));
        }
    }
    hash.sum
}

#[multiversion(targets("x86_64+avx512f+avx512dq", "x86_64+avx2"))]
fn add<T: Copy, F: Fn(T) -> u64>(hash: &mut Hash, items: &[T], word: F) {
    let (mut sum, mut key) = (hash.sum, hash.words.wrapping_mul(STEP));
    for &item in items {
        key = key.wrapping_add(STEP);
        sum = sum.wrapping_add(mixed(word(item) ^ key));
    }
    (hash.sum, hash.words) = (sum, hash.words + items.len() as u64);
}

/// The finaliser of MurmurHash3, in which every bit moves every other.
#[inline(always)]
fn mixed(word: u64) -> u64 {
    let word = (word ^ word >> 33).wrapping_mul(0xff51_afd7_ed55_8ccd);
    let word = (word ^ word >> 33).wrapping_mul(0xc4ce_b9fe_1a85_ec53);
    word ^ word >> 33
}
