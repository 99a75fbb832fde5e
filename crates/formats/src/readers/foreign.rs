//! Formats that are not read, named so that the user knows what to do.

use causal_bounds_core::{Error, Result};

const SAS: &[u8] = b"\0\0\0\0\0\0\0\0\0\0\0\0\xc2\xea\x81\x60";
const SAVE: &str = "save it as CSV, Parquet or Stata data";
const UNPACK: &str = "unpack it first";

/// How each starts, what it is, and the remedy.
const FORMATS: [(&[&[u8]], &str, &str); 10] = [
    (&[b"$FL2", b"$FL3"], "SPSS data", SAVE),
    (&[SAS, b"HEADER RECORD*******LIB"], "SAS data", SAVE),
    (
        &[b"X\n\0\0\0", b"RDX2\n", b"RDX3\n"],
        "R data (RDS or RData)",
        SAVE,
    ),
    (&[b"FEA1"], "in Feather's first version", SAVE),
    (&[b"\x89HDF\r\n"], "HDF5 data", SAVE),
    (&[b"\x80\x04\x95", b"\x80\x05\x95"], "a Python pickle", SAVE),
    (&[b"SQLite format 3\0"], "an SQLite database", SAVE),
    (&[b"PARE\0", b"PARE\x1c"], "encrypted Parquet", SAVE),
    (
        &[b"\xfd7zXZ\0", b"BZh91AY", b"\x28\xb5\x2f\xfd"],
        "packed with xz, bzip2 or Zstandard",
        UNPACK,
    ),
    (
        &[b"PAR1\x15", b"ARROW1\0", b"<stata_dta>", b"PK\x03\x04"],
        "a binary format inside gzip",
        UNPACK,
    ),
];

/// `start` is of a file that no reader of a binary format has taken.
pub fn refuse(start: &[u8]) -> Result<()> {
    let is_it = |magics: &[&[u8]]| magics.iter().any(|magic| start.starts_with(magic));
    match FORMATS.iter().find(|(magics, ..)| is_it(magics)) {
        Some((_, name, remedy)) => Err(Error::File(format!(
            "the file is {name}, which cannot be read; {remedy}"
        ))),
        None => Ok(()),
    }
}
