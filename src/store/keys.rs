//! API keys. A key is 256 random bits, so a plain hash is enough to protect it.

use std::time::SystemTime;

use sha2::{Digest, Sha256};

use super::{Result, Store, promptly, time};

#[derive(Debug, Clone)]
pub struct Key {
    pub name: String,
    pub created_at: SystemTime,
    pub revoked: bool,
}

fn hash(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}

impl Store {
    /// Makes a key and returns its secret, or nothing if the name is taken.
    pub async fn create_key(&self, name: &str) -> Result<Option<String>> {
        let statement = "INSERT INTO api_keys (name, hash, created_at) VALUES ($1, $2, {now})
            ON CONFLICT DO NOTHING";
        self.issue_secret(statement, name).await
    }

    /// Gives a key, revoked or not, a new secret, or returns nothing if there is no such key.
    pub async fn rotate_key(&self, name: &str) -> Result<Option<String>> {
        let statement = "UPDATE api_keys SET hash = $2 WHERE name = $1";
        self.issue_secret(statement, name).await
    }

    async fn issue_secret(&self, statement: &'static str, name: &str) -> Result<Option<String>> {
        let secret = format!("cb_{}", hex::encode(rand::random::<[u8; 32]>()));
        let issued = sqlx::query(self.sql(statement))
            .bind(name)
            .bind(hash(&secret))
            .execute(&self.writers)
            .await?;
        self.flush().await?;
        Ok((issued.rows_affected() > 0).then_some(secret))
    }

    /// False if there is no such key. The name stays taken, so no new key inherits its data.
    pub async fn revoke_key(&self, name: &str) -> Result<bool> {
        let revoked = sqlx::query("UPDATE api_keys SET hash = NULL WHERE name = $1")
            .bind(name)
            .execute(&self.writers)
            .await?;
        self.flush().await?;
        Ok(revoked.rows_affected() > 0)
    }

    /// Gives a key the datasets and jobs that were made with no key, and counts them. Nothing if there
    /// is no such key.
    pub async fn adopt(&self, name: &str) -> Result<Option<(u64, u64)>> {
        if !self.keys().await?.iter().any(|key| key.name == name) {
            return Ok(None);
        }
        let mut tx = self.begin().await?;
        let mut counts = Vec::new();
        for statement in [
            "UPDATE datasets SET owner = $1 WHERE owner = ''",
            "UPDATE jobs SET idempotency_key = NULL WHERE owner = ''
                AND idempotency_key IN (SELECT idempotency_key FROM jobs WHERE owner = $1)",
            "UPDATE jobs SET owner = $1 WHERE owner = ''",
            "UPDATE tasks SET owner = $1 WHERE owner = ''",
        ] {
            let changed = sqlx::query(statement).bind(name).execute(&mut *tx).await?;
            counts.push(changed.rows_affected());
        }
        tx.commit().await?;
        self.flush().await?;
        Ok(Some((counts[0], counts[2])))
    }

    /// Whether there is anything to [`adopt`](Self::adopt).
    pub async fn has_unowned(&self) -> Result<bool> {
        let any = "SELECT id FROM datasets WHERE owner = '' UNION ALL SELECT id FROM jobs WHERE owner = '' LIMIT 1";
        Ok(sqlx::query(any)
            .fetch_optional(&self.readers)
            .await?
            .is_some())
    }

    pub async fn keys(&self) -> Result<Vec<Key>> {
        let rows: Vec<(String, i64, Option<String>)> =
            sqlx::query_as("SELECT name, created_at, hash FROM api_keys ORDER BY name")
                .fetch_all(&self.readers)
                .await?;
        let key = |(name, created_at, hash): (_, _, Option<_>)| Key {
            name,
            created_at: time(created_at),
            revoked: hash.is_none(),
        };
        Ok(rows.into_iter().map(key).collect())
    }

    /// The owner that a secret stands for. No secret stands for `""` until the first key is made.
    pub async fn owner(&self, secret: Option<&str>) -> Result<Option<String>> {
        let query = match secret {
            Some(secret) => {
                sqlx::query_scalar("SELECT name FROM api_keys WHERE hash = $1").bind(hash(secret))
            }
            None => sqlx::query_scalar("SELECT '' WHERE NOT EXISTS (SELECT 1 FROM api_keys)"),
        };
        promptly(query.fetch_optional(&self.readers)).await
    }
}
