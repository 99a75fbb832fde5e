//! The records of a block of delimited text, with their line numbers.

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

pub struct Records<'a> {
    reader: Reader,
    /// What follows the last whole record. It is left over when the block ends inside quotes.
    pub rest: &'a [u8],
    /// The lines that come before `rest`.
    pub lines: usize,
    /// The line on which the current record ends, counted from 1.
    pub line: usize,
    text: Vec<u8>,
    ends: Vec<usize>,
    width: usize,
}

impl<'a> Records<'a> {
    /// `block` starts at a record and ends with a line feed.
    pub fn new(block: &'a [u8], delimiter: u8) -> Self {
        Self {
            reader: ReaderBuilder::new().delimiter(delimiter).build(),
            rest: block,
            lines: 0,
            line: 0,
            text: vec![0; 1024],
            ends: vec![0; 64],
            width: 0,
        }
    }

    /// Moves to the next record that is not blank. False at the end of the block.
    pub fn advance(&mut self) -> bool {
        while self.read_record() {
            if !self.text[..self.ends[self.width - 1]]
                .trim_ascii()
                .is_empty()
            {
                return true;
            }
        }
        let blank = self.rest.len() - self.rest.trim_ascii_start().len();
        self.lines += memchr::memchr_iter(b'\n', &self.rest[..blank]).count();
        self.rest = &self.rest[blank..];
        false
    }

    fn read_record(&mut self) -> bool {
        let (mut read, mut written) = (0, 0);
        self.width = 0;
        while read < self.rest.len() {
            let (text, ends) = (&mut self.text[written..], &mut self.ends[self.width..]);
            let (result, input, output, fields) =
                self.reader.read_record(&self.rest[read..], text, ends);
            (read, written, self.width) = (read + input, written + output, self.width + fields);
            match result {
                ReadRecordResult::OutputFull => self.text.resize(2 * self.text.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::InputEmpty | ReadRecordResult::End => break,
                ReadRecordResult::Record => {
                    self.lines = self.reader.line() as usize - 1;
                    self.line = self.lines + usize::from(self.rest[..read].last() != Some(&b'\n'));
                    self.rest = &self.rest[read..];
                    if self.line > self.lines && self.rest.starts_with(b"\n") {
                        self.rest = &self.rest[1..];
                        self.lines = self.line;
                        self.reader.set_line(self.lines as u64 + 1);
                    }
                    return true;
                }
            }
        }
        false
    }

    #[inline]
    pub fn fields(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        let mut start = 0;
        self.ends[..self.width]
            .iter()
            .map(move |&end| &self.text[std::mem::replace(&mut start, end)..end])
    }
}
