//! The library makes room for whatever length a part of the file declares. So each run of such parts
//! is walked first, from where the library stands, by the layout in Stata's `help dta`.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use dta::stata::dta::byte_order::ByteOrder;
use dta::stata::dta::header::Header;
use dta::stata::dta::release::Release;

use crate::budget::Budget;
use crate::readers::{damaged, unreadable};
use causal_bounds_core::Result;

/// What the library keeps for a string beside its bytes.
const STRING_MEMORY: u64 = 128;

/// A file with one position, which both the library and the walks move.
pub struct SharedFile {
    reader: RefCell<BufReader<File>>,
    size: u64,
}

impl SharedFile {
    pub fn new(file: File) -> Result<Self> {
        Ok(Self {
            size: file.metadata().map_err(unreadable)?.len(),
            reader: BufReader::new(file).into(),
        })
    }
}

impl Read for &SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.borrow_mut().read(buffer)
    }
}

impl Seek for &SharedFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.reader.borrow_mut().seek(to)
    }
}

pub struct Lengths<'a> {
    file: &'a SharedFile,
    release: Release,
    order: ByteOrder,
    budget: &'a Budget<'a>,
}

impl<'a> Lengths<'a> {
    pub fn new(file: &'a SharedFile, header: &Header, budget: &'a Budget) -> Self {
        Self {
            file,
            release: header.release(),
            order: header.byte_order(),
            budget,
        }
    }

    /// Earlier releases have short lengths, and in later ones the library jumps over these fields.
    pub fn check_expansion_fields(&self) -> Result<()> {
        let is_read = self.release >= Release::V110 && !self.release.is_xml_like();
        self.walk(0, || {
            let has_more = is_read && self.bytes(1)? != [0];
            if has_more {
                self.bytes(self.length()?)?;
            }
            Ok(has_more)
        })
    }

    pub fn check_long_strings(&self) -> Result<()> {
        let place_and_type = if self.release >= Release::V118 { 13 } else { 9 };
        self.walk("<strls>".len(), || {
            let has_more = self.release.is_xml_like() && self.bytes(3)? == b"GSO";
            if has_more {
                self.bytes(place_and_type)?;
                let string = self.bytes(self.length()?)?;
                self.budget.hold(string.len() as u64 + STRING_MEMORY)?;
            }
            Ok(has_more)
        })
    }

    pub fn check_value_labels(&self) -> Result<()> {
        let name_and_padding = 3 + match self.release {
            release if release >= Release::V118 => 129,
            release if release >= Release::V110 => 33,
            _ => 9,
        };
        self.walk("<value_labels>".len(), || {
            let has_more = if self.release.is_xml_like() {
                self.bytes(5)? == b"<lbl>"
            } else {
                self.release >= Release::V108 && self.position()? < self.file.size
            };
            if has_more {
                let length = self.length()?;
                self.bytes(name_and_padding)?;
                self.count_labels(&self.bytes(length)?)?;
                self.bytes(if self.release.is_xml_like() { 6 } else { 0 })?;
            }
            Ok(has_more)
        })
    }

    /// A table is the number of labels, the length of their text, where each starts, their codes,
    /// and the text. Many labels may share one long text.
    fn count_labels(&self, table: &[u8]) -> Result<()> {
        let (numbers, _) = table.as_chunks();
        let count = self.number(*numbers.first().ok_or_else(damaged)?) as usize;
        let text = table.get(8 + 8 * count..).ok_or_else(damaged)?;
        for &start in &numbers[2..2 + count] {
            let label = text.get(self.number(start) as usize..).unwrap_or_default();
            let length = memchr::memchr(0, label).unwrap_or(label.len()) as u64;
            self.budget.count_text(length)?;
            self.budget.hold(2 * length + STRING_MEMORY)?;
        }
        Ok(())
    }

    /// Steps over the tag that opens a section, repeats `part` while it is true, and goes back.
    fn walk(&self, tag_bytes: usize, part: impl Fn() -> Result<bool>) -> Result<()> {
        let start = self.position()?;
        if self.release.is_xml_like() {
            self.bytes(tag_bytes as u64)?;
        }
        while part()? {}
        let back = { self.file }.seek(SeekFrom::Start(start));
        back.map(drop).map_err(unreadable)
    }

    fn position(&self) -> Result<u64> {
        let position = self.file.reader.borrow_mut().stream_position();
        position.map_err(unreadable)
    }

    fn bytes(&self, length: u64) -> Result<Vec<u8>> {
        (length <= self.file.size)
            .then_some(())
            .ok_or_else(damaged)?;
        self.budget.buffer(length)?;
        let mut bytes = vec![0; length as usize];
        { self.file }
            .read_exact(&mut bytes)
            .map_err(|_| damaged())?;
        Ok(bytes)
    }

    fn length(&self) -> Result<u64> {
        let bytes = self.bytes(4)?;
        Ok(self.number(bytes.try_into().expect("four were read")))
    }

    fn number(&self, bytes: [u8; 4]) -> u64 {
        u64::from(match self.order {
            ByteOrder::BigEndian => u32::from_be_bytes(bytes),
            ByteOrder::LittleEndian => u32::from_le_bytes(bytes),
        })
    }
}
