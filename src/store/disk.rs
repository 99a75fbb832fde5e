//! SQLite's files: flushing them, erasing what was deleted, and leaving room to delete.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use rustix::fs::{FallocateFlags, fallocate, statvfs};
use sqlx::{AnyConnection, AnyPool, Executor};

use super::Result;

/// The log needs room for the largest transaction, even to delete. The main file leaves this much of
/// the disk free, and a file of this size stands by in case another program fills the rest.
const HEADROOM: u64 = 8 << 20;
const FOLD_INTERVAL: Duration = Duration::from_secs(1);
const FOLD: &str = "PRAGMA wal_checkpoint(PASSIVE)";
/// Each try holds up the writers while it waits for the readers, so it is brief.
const TRIES_TO_EMPTY: usize = 20;

pub(super) struct Disk {
    file: PathBuf,
    log: PathBuf,
    reserve: PathBuf,
    /// The one connection that folds the log into the main file.
    folder: AnyPool,
    writer: AnyPool,
    log_holds_deleted: AtomicBool,
}

impl Disk {
    pub fn new(file: &Path, folder: AnyPool, writer: AnyPool) -> Result<Self> {
        let file = fs::canonicalize(file)?;
        let beside = |suffix| {
            let mut name = file.clone().into_os_string();
            name.push(suffix);
            PathBuf::from(name)
        };
        tokio::spawn(keep_folding(folder.clone()));
        Ok(Self {
            log: beside("-wal"),
            reserve: beside("-reserve"),
            file,
            folder,
            writer,
            // The process before may have died while deleting.
            log_holds_deleted: AtomicBool::new(true),
        })
    }

    /// Makes what has been committed survive a power cut. SQLite would do it under its one write
    /// lock, so it is told not to, and its log is flushed here while other writers go on.
    pub async fn flush(&self) -> Result<()> {
        let log = self.log.clone();
        let flush = move || match File::open(log) {
            // The log is removed only once the main file safely holds all of it.
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            log => log?.sync_data(),
        };
        let flushed = tokio::task::spawn_blocking(flush).await;
        Ok(flushed.map_err(std::io::Error::from)??)
    }

    fn available(&self) -> Result<u64> {
        let volume = statvfs(&self.file).map_err(std::io::Error::from)?;
        Ok(volume.f_bavail.saturating_mul(volume.f_frsize))
    }

    /// Whether `bytes` more can be logged, and the whole log then folded. A log that cannot be folded
    /// is never reused, and then nothing can be deleted.
    pub async fn has_room(&self, connection: &mut AnyConnection, bytes: u64) -> Result<bool> {
        let logged = fs::metadata(&self.log).map_or(0, |log| log.len());
        let Some(left) = self.available()?.checked_sub(logged + bytes) else {
            return Ok(false);
        };
        if left >= bytes + HEADROOM {
            return Ok(true);
        }
        let free_pages =
            "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size";
        let reusable: i64 = sqlx::query_scalar(free_pages).fetch_one(connection).await?;
        Ok(reusable as u64 > bytes)
    }

    pub fn note_deletion(&self) {
        self.log_holds_deleted.store(true, SeqCst);
    }

    /// Leaves no copy of anything deleted in the log. False if a reader, such as a backup, prevents it.
    pub async fn erase_deleted(&self) -> Result<bool> {
        let mut folder = self.folder.acquire().await?;
        // Deletions that wait here together are all erased by the first.
        Ok(!self.log_holds_deleted.load(SeqCst) || self.empty_log_on(&mut folder).await?)
    }

    /// Folds the whole log and frees its space. False if a reader prevents it.
    pub async fn empty_log(&self) -> Result<bool> {
        self.empty_log_on(&mut *self.folder.acquire().await?).await
    }

    async fn empty_log_on(&self, folder: &mut AnyConnection) -> Result<bool> {
        for _ in 0..TRIES_TO_EMPTY {
            folder.execute(FOLD).await?;
            let writer = self.writer.acquire().await?;
            let empty = sqlx::query_scalar("PRAGMA wal_checkpoint(TRUNCATE)");
            let busy: Vec<i64> = empty.fetch_all(&mut *folder).await?;
            if busy == [0] {
                self.log_holds_deleted.store(false, SeqCst);
                return Ok(true);
            }
            drop(writer);
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        Ok(false)
    }

    /// Gives the log the reserve's space, if there is a reserve.
    pub fn spend_reserve(&self) {
        let _ = fs::remove_file(&self.reserve);
    }

    /// Sets space aside if the disk can spare it. All but deleting on a full disk works without.
    pub fn keep_reserve(&self) {
        if !self.reserve.exists()
            && self.available().is_ok_and(|bytes| bytes >= 2 * HEADROOM)
            && let Ok(file) = File::create(&self.reserve)
            && fallocate(file, FallocateFlags::empty(), 0, HEADROOM).is_err()
        {
            self.spend_reserve();
        }
    }

    pub async fn close(&self) {
        self.folder.close().await;
    }
}

/// Copies the log into the main file, so that no request waits for that. A fault, such as a full
/// disk, loses nothing, and the writers report it.
async fn keep_folding(folder: AnyPool) {
    while !folder.is_closed() {
        tokio::time::sleep(FOLD_INTERVAL).await;
        let _ = folder.execute(FOLD).await;
    }
}
