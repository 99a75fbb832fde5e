//! Random streams that depend on the seed and their purpose alone, never on scheduling.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use sha2::{Digest, Sha256};

pub type Stream = Xoshiro256PlusPlus;

/// The stream for one `purpose` and `place`, such as `[intervention, side, restart]`.
pub fn stream(seed: u64, purpose: &str, place: &[usize]) -> Stream {
    let mut digest = Sha256::new_with_prefix(seed.to_le_bytes()).chain_update(purpose);
    for &index in place {
        digest.update((index as u64).to_le_bytes());
    }
    Stream::from_seed(digest.finalize().into())
}
