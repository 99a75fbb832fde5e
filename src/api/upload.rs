//! From a request's file to a stored dataset. Receiving, parsing and writing overlap.

use std::fs::File;
use std::io;
use std::time::Duration;

use axum::body::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::io::{AsyncWriteExt, BufWriter};
use tokio::sync::{Semaphore, mpsc};
use tokio_util::io::{StreamReader, SyncIoBridge};

use super::body::{Chunks, Upload};
use super::{AppState, Problem, blocking};
use crate::Error;
use crate::store::{Dataset, NewDataset, StoreError};
use crate::table::{self, Input, Piece, ReadOptions};

const LARGE_FILE: u64 = 32 << 20;
/// A longer body is first checked whole against the limits, which needs a file.
const LONGEST_STREAM: u64 = 256 << 20;
const QUEUE: usize = 24;
/// The store must hear this often that an upload is still alive.
const HEARTBEAT: Duration = Duration::from_secs(60);

/// Reading a table takes all of it into memory, so only a few are read at once.
pub(super) struct Turns {
    /// A slow client may keep one for long. Others do not wait for it, but go through a file.
    streams: Semaphore,
    large_files: Semaphore,
}

impl Default for Turns {
    fn default() -> Self {
        Self {
            streams: Semaphore::new(4),
            large_files: Semaphore::new(1),
        }
    }
}

pub(super) async fn store(
    state: AppState,
    owner: String,
    options: ReadOptions,
    upload: Upload,
) -> Result<Dataset, Problem> {
    let mut dataset = state.store.new_dataset(owner, upload.name.clone());
    let outcome = fill(&state, options, upload, &mut dataset).await;
    if outcome.is_err() {
        dataset.abandon().await;
    }
    outcome
}

async fn fill(
    state: &AppState,
    options: ReadOptions,
    upload: Upload,
    dataset: &mut NewDataset,
) -> Result<Dataset, Problem> {
    let (start, chunks) = peek(upload.chunks).await?;
    let most_bytes = upload.most_bytes.unwrap_or(u64::MAX);
    let may_stream = most_bytes <= LONGEST_STREAM && table::can_stream(&start, &options);
    let turns = &state.upload_turns;
    let (_turn, input, feed) = match may_stream.then(|| turns.streams.try_acquire()) {
        Some(Ok(turn)) => {
            let (sender, mut receiver) = mpsc::channel(QUEUE);
            let queued = stream::poll_fn(move |context| receiver.poll_recv(context));
            let bytes = Box::new(SyncIoBridge::new(StreamReader::new(
                queued.map(io::Result::Ok),
            )));
            (
                Some(turn),
                Input::Stream { bytes, most_bytes },
                Some((chunks, sender)),
            )
        }
        _ => {
            let (file, size) = spool(chunks).await?;
            let turn = match size {
                LARGE_FILE.. => turns.large_files.acquire().await.ok(),
                _ => None,
            };
            (turn, Input::File(file), None)
        }
    };
    let (sink, pieces) = mpsc::channel(QUEUE);
    let limits = state.limits.table();
    let read = blocking(move || {
        let send = move |piece| sink.blocking_send(piece).map_err(|_| Error::Stopped);
        table::read_in_pieces(input, &options, &limits, &|_| Ok(()), send)
    });
    let (received, written, summary) = tokio::join!(forward(feed), write(pieces, dataset), read);
    // The reader takes a body that broke off for a whole one, so its word comes last.
    received?;
    written?;
    Ok(dataset.finish(summary?).await?)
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
async fn forward(feed: Option<(Chunks, mpsc::Sender<Bytes>)>) -> Result<(), Problem> {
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

async fn spool(mut chunks: Chunks) -> Result<(File, u64), Problem> {
    let disk_fault = |error: io::Error| match error.into() {
        StoreError::Unavailable(cause) => {
            Problem::internal(format_args!("cannot write a temporary file: {cause}"))
        }
        full => full.into(),
    };
    let file = tempfile::tempfile().map_err(disk_fault)?;
    let mut writer = BufWriter::with_capacity(1 << 20, tokio::fs::File::from_std(file));
    let mut size = 0;
    while let Some(chunk) = chunks.try_next().await? {
        size += chunk.len() as u64;
        writer.write_all(&chunk).await.map_err(disk_fault)?;
    }
    writer.flush().await.map_err(disk_fault)?;
    Ok((writer.into_inner().into_std().await, size))
}
