//! Images that go with a prompt: their limits, and their way to a file that the agent can read.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use base64::prelude::*;
use serde::{Deserialize, Deserializer};

use crate::process::home::Home;
use crate::{Code, Error, Result, limits};

pub(crate) const EXTENSIONS: [&str; 5] = ["png", "jpg", "jpeg", "gif", "webp"];

/// Either `path`, or `data` and `format`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Image {
    /// Resolved from the session's directory.
    pub path: Option<PathBuf>,
    /// Base64 in JSON.
    #[serde(deserialize_with = "from_base64")]
    pub data: Option<Vec<u8>>,
    pub format: Option<String>,
}

fn from_base64<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<u8>>, D::Error> {
    BASE64_STANDARD.decode(String::deserialize(deserializer)?).map(Some).map_err(serde::de::Error::custom)
}

fn invalid(index: usize, problem: impl std::fmt::Display) -> Error {
    Code::InvalidImage.error(format!("Invalid images[{index}]: {problem}.")).with("index", index)
}

/// Checks what can be checked without reading a file, and returns the bytes held.
pub(crate) fn validate(images: &[Image]) -> Result<usize> {
    if images.len() > limits::IMAGES {
        return Err(invalid(limits::IMAGES, format!("a prompt takes at most {} images", limits::IMAGES)));
    }
    let mut total = 0;
    for (index, image) in images.iter().enumerate() {
        match (&image.path, &image.data, image.format.as_deref()) {
            (Some(path), None, None) if !path.as_os_str().is_empty() => {}
            (None, Some(data), Some("png" | "jpeg" | "gif" | "webp")) => drop(admit(index, data, &mut total)?),
            _ => return Err(invalid(index, "expected { path } or { data, format }, with png, jpeg, gif or webp")),
        }
    }
    Ok(total)
}

/// Counts `data` towards the limits, and returns its real format.
fn admit(index: usize, data: &[u8], total: &mut usize) -> Result<&'static str> {
    *total += data.len();
    match data {
        _ if data.len() > limits::IMAGE_BYTES => Err(invalid(index, "it is over 25 MiB")),
        _ if *total > limits::SUBMISSION_IMAGE_BYTES => Err(invalid(index, "the images come to over 50 MiB")),
        [0x89, b'P', b'N', b'G', ..] => Ok("png"),
        [0xff, 0xd8, 0xff, ..] => Ok("jpg"),
        [b'G', b'I', b'F', b'8', ..] => Ok("gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Ok("webp"),
        _ => Err(invalid(index, "it is not a PNG, JPEG, GIF or WebP image")),
    }
}

/// Gives each image a path that is safe to paste. Copies go into the private home, and are added to `copies`.
pub(crate) fn stage(images: Vec<Image>, cwd: &Path, home: &Home, copies: &mut Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    let mut total = 0;
    let stage = |(index, image): (usize, Image)| {
        let path = image.path.map(|path| cwd.join(path));
        let data = path.as_deref().map_or(Ok(image.data.unwrap_or_default()), |path| load(index, path))?;
        let format = admit(index, &data, &mut total)?;
        let plain = |path: &PathBuf| {
            let plain = path
                .to_str()
                .is_some_and(|text| text.bytes().all(|b| b.is_ascii_alphanumeric() || b"/._-".contains(&b)));
            plain && path.extension().is_some_and(|extension| extension == format)
        };
        if let Some(path) = path.filter(plain) {
            return Ok(path);
        }
        let copy = home
            .share("image", format, &data)
            .map_err(|error| Code::ImageAttachFailed.io("write to", home.path(), &error))?;
        copies.push(copy.clone());
        Ok(copy)
    };
    images.into_iter().enumerate().map(stage).collect()
}

/// Checks the files too, whose paths must be absolute.
pub(crate) fn check_files(images: &[Image]) -> Result<()> {
    let mut total = validate(images)?;
    let mut paths = images.iter().enumerate().filter_map(|(index, image)| Some((index, image.path.as_deref()?)));
    paths.try_for_each(|(index, path)| admit(index, &load(index, path)?, &mut total).map(drop))
}

fn load(index: usize, path: &Path) -> Result<Vec<u8>> {
    read(path).map_err(|error| invalid(index, format!("cannot read {}: {error}", path.display())))
}

fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    // Opening a pipe would wait for its writer.
    if !path.metadata()?.is_file() {
        return Err(std::io::Error::other("it is not a file"));
    }
    let mut data = Vec::new();
    File::open(path)?.take(limits::IMAGE_BYTES as u64 + 1).read_to_end(&mut data)?;
    Ok(data)
}
