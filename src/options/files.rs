//! Files as the values of options.

use crate::input::InputFile;
use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::borrow::Cow;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

/// A path as JSON, which has no string for one that is not UTF-8.
#[derive(Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub(super) enum AnyPath {
    Text(String),
    Bytes { bytes: Vec<u8> },
}

impl From<&Path> for AnyPath {
    fn from(path: &Path) -> Self {
        let as_bytes = || Self::Bytes { bytes: path.as_os_str().as_encoded_bytes().into() };
        path.to_str().map_or_else(as_bytes, |text| Self::Text(text.into()))
    }
}

impl From<AnyPath> for PathBuf {
    fn from(path: AnyPath) -> Self {
        match path {
            AnyPath::Text(text) => text.into(),
            AnyPath::Bytes { bytes } => OsString::from_vec(bytes).into(),
        }
    }
}

macro_rules! path_value {
    ($(#[$doc:meta])* $type:ident, $kind:literal, $name:literal) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct $type(pub PathBuf);

        impl std::ops::Deref for $type {
            type Target = Path;

            fn deref(&self) -> &Path {
                &self.0
            }
        }

        impl<P: Into<PathBuf>> From<P> for $type {
            fn from(path: P) -> Self {
                Self(path.into())
            }
        }

        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                AnyPath::from(&*self.0).serialize(serializer)
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                AnyPath::deserialize(deserializer).map(Self::from)
            }
        }

        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({"type": "string", "x-file": $kind, "x-value": $name})
            }
        }
    };
}

path_value! {
    /// A file or folder on this machine, which no server's client can name.
    OutputFile, "output", "FILE"
}

path_value! {
    /// A file or folder on this machine that a job reads.
    LocalFile, "input", "FILE"
}

path_value! {
    /// The name of a built-in matrix, such as `BLOSUM80`, or a file in NCBI's format.
    MatrixName, "matrix", "NAME|FILE"
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
enum AnyInput {
    Path(AnyPath),
    Text { name: String, text: String },
    Base64 { name: String, base64: String },
}

impl Serialize for InputFile {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let name = self.name().to_string_lossy().into_owned();
        let input = match self {
            Self::Path(path) => AnyInput::Path((&**path).into()),
            Self::Text { content, .. } => match str::from_utf8(content) {
                Ok(text) => AnyInput::Text { name, text: text.into() },
                Err(_) => AnyInput::Base64 { name, base64: BASE64_STANDARD.encode(content) },
            },
        };
        input.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for InputFile {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (name, content) = match AnyInput::deserialize(deserializer)? {
            AnyInput::Path(path) => return Ok(Self::Path(path.into())),
            AnyInput::Text { name, text } => (name, text.into_bytes()),
            AnyInput::Base64 { name, base64 } => {
                (name, BASE64_STANDARD.decode(base64).map_err(serde::de::Error::custom)?)
            }
        };
        Ok(Self::Text { name: name.into(), content: content.into() })
    }
}

impl JsonSchema for InputFile {
    fn schema_name() -> Cow<'static, str> {
        "InputFile".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "x-file": "input", "x-value": "FILE"})
    }
}
