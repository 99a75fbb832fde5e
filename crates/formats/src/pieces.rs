//! Columns cut into pieces for storage. Floats are most of a large table and seldom change once they
//! are read, so their pieces are handed out while the rest of the file is still being parsed.

use std::hash::BuildHasher;

use rayon::prelude::*;

use super::draft::Draft;
use super::number::Form;
use super::packed::Packed;
use causal_bounds_core::Result;
use causal_bounds_core::data::table::Encoded;

const PIECE_BYTES: usize = 512 << 10;
const PIECE_FLOATS: usize = PIECE_BYTES / size_of::<f64>();
/// A column is taken for floats if a fraction shows among so many of its first cells.
const GLANCE: usize = 256;

/// A step in storing a table. A column's pieces, joined by number, are its [`Values::encode`].
///
/// [`Values::encode`]: super::Values::encode
#[derive(Debug)]
pub enum Piece {
    /// A piece of one column. Pieces come in any order.
    Add {
        /// Its position in the table.
        column: usize,
        /// Its place among the column's pieces, from 0.
        number: usize,
        /// Its content.
        bytes: Vec<u8>,
    },
    /// Takes back every piece of the column so far.
    Retract {
        /// Its position in the table.
        column: usize,
    },
}

pub type Sink<'a> = dyn FnMut(Piece) -> Result<()> + Send + 'a;

pub struct Pieces<'a> {
    sink: &'a mut Sink<'a>,
    hasher: foldhash::quality::RandomState,
    /// For each column, the hashes of the pieces handed out early. They follow the header's piece.
    early: Vec<Vec<u64>>,
}

impl<'a> Pieces<'a> {
    pub fn new(sink: &'a mut Sink<'a>) -> Self {
        Self {
            sink,
            hasher: Default::default(),
            early: Vec::new(),
        }
    }

    /// Hands out what the columns so far will probably turn out to hold.
    pub fn anticipate<'d>(&mut self, drafts: impl Iterator<Item = &'d Draft>) -> Result<()> {
        for (column, draft) in drafts.enumerate() {
            self.early
                .resize(self.early.len().max(column + 1), Vec::new());
            let hashes = &mut self.early[column];
            while draft.values.len() >= (hashes.len() + 1) * PIECE_FLOATS
                && draft.repeats.extra_rows() == 0
                && draft.values[..GLANCE].iter().any(|x| x.fract().abs() > 0.0)
            {
                let first = hashes.len() * PIECE_FLOATS;
                let entries = first..first + PIECE_FLOATS;
                let mut bytes = bytemuck::cast_slice(&draft.values[entries.clone()]).to_vec();
                for entry in Form::Word.places(&draft.forms[entries]) {
                    bytes.as_chunks_mut().0[entry] = f64::NAN.to_le_bytes();
                }
                hashes.push(self.hasher.hash_one(&bytes[..]));
                let number = hashes.len();
                (self.sink)(Piece::Add {
                    column,
                    number,
                    bytes,
                })?;
            }
        }
        Ok(())
    }

    /// Hands out the rest, and corrects what was anticipated wrongly.
    pub fn finish(mut self, columns: &[Packed]) -> Result<()> {
        for column in columns.len()..self.early.len() {
            (self.sink)(Piece::Retract { column })?;
        }
        self.early.resize(columns.len(), Vec::new());
        let encoded = columns.par_iter().zip(&self.early).map(|(column, early)| {
            let encoded = Encoded::of(&column.entries, &column.repeats);
            let pieces = cut(&encoded).skip(1).take(early.len());
            let hashes = pieces.map(|piece| self.hasher.hash_one(piece));
            let was_right = hashes.eq(early.iter().copied());
            (encoded, was_right)
        });
        let encoded: Vec<_> = encoded.collect();
        for (column, (encoded, was_right)) in encoded.into_iter().enumerate() {
            let kept = if was_right {
                self.early[column].len()
            } else {
                0
            };
            if !was_right {
                (self.sink)(Piece::Retract { column })?;
            }
            let mut add = |number, bytes| {
                (self.sink)(Piece::Add {
                    column,
                    number,
                    bytes,
                })
            };
            if kept == 0 && encoded.head.len() + encoded.cells.len() <= PIECE_BYTES {
                add(0, encoded.joined())?;
                continue;
            }
            for (number, piece) in cut(&encoded).enumerate() {
                if !(1..=kept).contains(&number) {
                    add(number, piece.to_vec())?;
                }
            }
        }
        Ok(())
    }
}

fn cut<'a>(encoded: &'a Encoded) -> impl Iterator<Item = &'a [u8]> {
    (encoded.head.chunks(PIECE_BYTES)).chain(encoded.cells.chunks(PIECE_BYTES))
}
