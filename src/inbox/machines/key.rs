//! The key with which the inbox signs its replies to machines.

use anyhow::{Result, anyhow};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use ring::signature::{Ed25519KeyPair, KeyPair};
use sha2::{Digest, Sha256};

use crate::inbox::store::Store;

/// The key that goes into each machine's code, in base64.
pub fn public_key(store: &Store) -> Result<String> {
    Ok(BASE64_URL_SAFE_NO_PAD.encode(signing_key(store)?.public_key()))
}

pub fn signing_key(store: &Store) -> Result<Ed25519KeyPair> {
    let seed = Sha256::digest(store.random_setting("signing key")?);
    Ed25519KeyPair::from_seed_unchecked(&seed)
        .map_err(|error| anyhow!("the signing key is unusable: {error}"))
}
