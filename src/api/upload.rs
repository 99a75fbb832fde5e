//! From a request's file to a stored dataset. Receiving, parsing and writing overlap.

use std::fs::File;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use axum::body::Bytes;
use axum::http::StatusCode;
use bytesize::ByteSize;
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::io::{AsyncWriteExt, BufWriter};
use tokio::sync::mpsc;
use tokio_util::io::{StreamReader, SyncIoBridge};
use tokio_util::sync::CancellationToken;

use super::body::{Chunks, Upload};
use super::{AppState, Problem, blocking};
use crate::Error;
use crate::memory::Reservation;
use crate::store::{Dataset, NewDataset, StoreError};
use crate::table::{self, Input, Piece, ReadOptions, Summary};

/// A slow client may keep its turn for long. Others do not wait for it, but go through a file.
pub(super) const MOST_STREAMS: usize = 4;
/// A stream cannot be read again, so it starts only if this many times its length is free: a cell of
/// two bytes becomes nine, in a vector that may be half empty.
const STREAM_EXPANSION: u64 = 10;
/// A longer body is first checked whole against the limits, which needs a file.
const LONGEST_STREAM: u64 = 256 << 20;
const QUEUE: usize = 24;
/// The store must hear this often that an upload is still alive.
const HEARTBEAT: Duration = Duration::from_secs(60);

/// The body's chunks, and the reader's end of the queue for them.
type Feed = (Chunks, mpsc::Sender<Bytes>);

/// One upload on its way into the store.
struct Intake {
    state: AppState,
    options: ReadOptions,
    dataset: NewDataset,
    hung_up: CancellationToken,
}

enum Reading {
    Whole(Summary),
    /// It needed this many bytes of memory, and others held them.
    Crowded(u64),
}

pub(super) async fn store(
    state: AppState,
    owner: String,
    options: ReadOptions,
    upload: Upload,
    hung_up: CancellationToken,
) -> Result<Dataset, Problem> {
    let mut intake = Intake {
        dataset: state.store.new_dataset(owner, upload.name.clone()),
        state,
        options,
        hung_up,
    };
    let outcome = intake.fill(upload).await;
    if outcome.is_err() {
        intake.dataset.abandon().await;
    }
    outcome
}

impl Intake {
    async fn fill(&mut self, upload: Upload) -> Result<Dataset, Problem> {
        let state = self.state.clone();
        let (start, chunks) = peek(upload.chunks).await?;
        let most_bytes = upload.most_bytes.unwrap_or(u64::MAX);
        let may_stream = most_bytes <= LONGEST_STREAM.min(state.memory.free() / STREAM_EXPANSION)
            && table::can_stream(&start, &self.options);
        let summary = match may_stream.then(|| state.streams.try_acquire()) {
            Some(Ok(_turn)) => self.read_stream(chunks, most_bytes).await?,
            _ => self.read_file(spool(chunks).await?).await?,
        };
        Ok(self.dataset.finish(summary).await?)
    }

    async fn read_stream(&mut self, chunks: Chunks, most_bytes: u64) -> Result<Summary, Problem> {
        let (sender, mut receiver) = mpsc::channel(QUEUE);
        let queued = stream::poll_fn(move |context| receiver.poll_recv(context));
        let bytes = Box::new(SyncIoBridge::new(StreamReader::new(
            queued.map(io::Result::Ok),
        )));
        let input = Input::Stream { bytes, most_bytes };
        match self.read(input, Some((chunks, sender)), 0).await? {
            Reading::Whole(summary) => Ok(summary),
            Reading::Crowded(_) => Err(Problem::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "other work took the memory that this file needs (--max-memory); try again shortly",
            )),
        }
    }

    /// A reading that is crowded out gives back what it holds, waits for twice as much, and starts again.
    async fn read_file(&mut self, file: File) -> Result<Summary, Problem> {
        let mut memory = 0;
        loop {
            let input = Input::File(file.try_clone().map_err(Problem::internal)?);
            match self.read(input, None, memory).await? {
                Reading::Whole(summary) => return Ok(summary),
                Reading::Crowded(needed) => memory = needed.saturating_mul(2),
            }
            tracing::debug!(memory, "the upload waits for memory");
            self.dataset.abandon().await;
        }
    }

    /// Waits for `memory` bytes, and then takes more as the table grows, if it is free.
    async fn read(
        &mut self,
        input: Input,
        feed: Option<Feed>,
        memory: u64,
    ) -> Result<Reading, Problem> {
        let turn = self
            .hung_up
            .run_until_cancelled(self.state.memory.reserve(memory));
        let share = Arc::new(Share {
            held: Mutex::new((turn.await.ok_or(Error::Stopped)?, None)),
            limit: self.state.memory.limit(),
            hung_up: self.hung_up.clone(),
        });
        let (sink, pieces) = mpsc::channel(QUEUE);
        let (options, limits, readers_share) = (
            self.options.clone(),
            self.state.limits.table(),
            share.clone(),
        );
        let read = blocking(move || {
            let send = move |piece| sink.blocking_send(piece).map_err(|_| Error::Stopped);
            let reserve = |total| readers_share.grow(total);
            table::read_in_pieces(input, &options, &limits, &reserve, send)
        });
        let (received, written, summary) =
            tokio::join!(forward(feed), write(pieces, &mut self.dataset), read);
        // The reader takes a body that broke off for a whole one, so its word comes last.
        received?;
        written?;
        match share.lacked() {
            Some(needed) => Ok(Reading::Crowded(needed)),
            None => summary.map(Reading::Whole),
        }
    }
}

/// One reading's part of the memory.
struct Share {
    /// With the total that it asked for in vain, if it did.
    held: Mutex<(Reservation, Option<u64>)>,
    limit: ByteSize,
    hung_up: CancellationToken,
}

impl Share {
    fn grow(&self, total: u64) -> crate::Result<()> {
        if total > self.limit.0 {
            return Err(Error::TooLarge(format!(
                "reading this file takes more memory than the limit of {} (--max-memory)",
                self.limit
            )));
        }
        if self.hung_up.is_cancelled() {
            return Err(Error::Stopped);
        }
        let (reservation, lacked) = &mut *self.held.lock().unwrap_or_else(PoisonError::into_inner);
        if !reservation.try_grow(total) {
            *lacked = Some(total);
            return Err(Error::Stopped);
        }
        Ok(())
    }

    fn lacked(&self) -> Option<u64> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner).1
    }
}

/// The first bytes, which show the format, and all the chunks again.
async fn peek(mut chunks: Chunks) -> Result<(Vec<u8>, Chunks), Problem> {
    let (mut start, mut seen) = (Vec::new(), Vec::new());
    while start.len() < table::START_BYTES
        && let Some(chunk) = chunks.try_next().await?
    {
        start.extend(chunk.iter().take(table::START_BYTES));
        seen.push(Ok(chunk));
    }
    Ok((start, Box::pin(stream::iter(seen).chain(chunks))))
}

/// Takes the whole body even if the reader has given up, since a client that is still sending
/// would miss the reply.
async fn forward(feed: Option<Feed>) -> Result<(), Problem> {
    if let Some((mut chunks, reader)) = feed {
        while let Some(chunk) = chunks.try_next().await? {
            let _ = reader.send(chunk).await;
        }
    }
    Ok(())
}

async fn write(
    mut pieces: mpsc::Receiver<Piece>,
    dataset: &mut NewDataset,
) -> Result<(), StoreError> {
    loop {
        match tokio::time::timeout(HEARTBEAT, pieces.recv()).await {
            Ok(Some(piece)) => dataset.push(piece).await?,
            Ok(None) => return Ok(()),
            Err(_) => dataset.save().await?,
        }
    }
}

async fn spool(mut chunks: Chunks) -> Result<File, Problem> {
    let disk_fault = |error: io::Error| match error.into() {
        StoreError::Unavailable(cause) => {
            Problem::internal(format_args!("cannot write a temporary file: {cause}"))
        }
        full => full.into(),
    };
    let file = tempfile::tempfile().map_err(disk_fault)?;
    let mut writer = BufWriter::with_capacity(1 << 20, tokio::fs::File::from_std(file));
    while let Some(chunk) = chunks.try_next().await? {
        writer.write_all(&chunk).await.map_err(disk_fault)?;
    }
    writer.flush().await.map_err(disk_fault)?;
    Ok(writer.into_inner().into_std().await)
}
