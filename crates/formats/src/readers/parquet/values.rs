//! What Parquet's stored integers and bytes stand for, by its document on logical types.

use arrow_array::ArrowPrimitiveType;
use arrow_array::types::Float16Type;
use arrow_buffer::i256;
use arrow_schema::{DataType, TimeUnit};
use parquet::basic::{self, ConvertedType, LogicalType};
use parquet::data_type::Int96;
use parquet::schema::types::ColumnDescriptor;

use crate::scalar::Scalar;

type Half = <Float16Type as ArrowPrimitiveType>::Native;

#[derive(Clone, Copy)]
pub enum Meaning {
    Plain,
    Unsigned,
    Half,
    Text,
    Decimal { scale: i32 },
    Date,
    Time(TimeUnit),
    Moment { unit: TimeUnit, is_utc: bool },
    Duration,
}

impl Meaning {
    /// Or else what the column holds that cannot be read.
    pub fn of(column: &ColumnDescriptor, kind: Option<&DataType>) -> Result<Self, &'static str> {
        use ConvertedType as Old;
        use TimeUnit::{Microsecond, Millisecond, Nanosecond};
        let unit = |unit: &basic::TimeUnit| match unit {
            basic::TimeUnit::MILLIS => Millisecond,
            basic::TimeUnit::MICROS => Microsecond,
            basic::TimeUnit::NANOS => Nanosecond,
        };
        let moment = |unit, is_utc| Self::Moment { unit, is_utc };
        Ok(match (column.logical_type_ref(), column.converted_type()) {
            _ if column.max_rep_level() > 0 => return Err("lists"),
            (_, Old::INTERVAL) => return Err("intervals"),
            (_, Old::BSON) => return Err("nested values"),
            (Some(LogicalType::Geometry(_) | LogicalType::Geography(_)), _) => {
                return Err("shapes");
            }
            (Some(LogicalType::Float16), _) => Self::Half,
            (Some(LogicalType::Time(time)), _) => Self::Time(unit(&time.unit)),
            (Some(LogicalType::Timestamp(time)), _) => {
                moment(unit(&time.unit), time.is_adjusted_to_u_t_c)
            }
            (_, Old::TIME_MILLIS) => Self::Time(Millisecond),
            (_, Old::TIME_MICROS) => Self::Time(Microsecond),
            (_, Old::TIMESTAMP_MILLIS) => moment(Millisecond, true),
            (_, Old::TIMESTAMP_MICROS) => moment(Microsecond, true),
            (_, Old::DATE) => Self::Date,
            (_, Old::DECIMAL) => Self::Decimal {
                scale: column.type_scale(),
            },
            (_, Old::UINT_8 | Old::UINT_16 | Old::UINT_32 | Old::UINT_64) => Self::Unsigned,
            (_, Old::UTF8 | Old::ENUM | Old::JSON) => Self::Text,
            _ if matches!(kind, Some(DataType::Duration(_))) => Self::Duration,
            _ => Self::Plain,
        })
    }

    #[inline]
    pub fn int32(self, stored: i32) -> Scalar<'static> {
        match self {
            Self::Unsigned => Scalar::Number(stored.cast_unsigned().into()),
            Self::Date => Scalar::date(stored),
            _ => self.int64(stored.into()),
        }
    }

    #[inline]
    pub fn int64(self, stored: i64) -> Scalar<'static> {
        match self {
            Self::Unsigned => Scalar::Whole(stored.cast_unsigned().into()),
            Self::Decimal { scale } => Scalar::Decimal(i256::from_i128(stored.into()), scale),
            Self::Time(unit) => Scalar::time(stored, unit),
            Self::Moment { unit, is_utc } => Scalar::moment(stored, unit, is_utc),
            Self::Duration => Scalar::Number(stored as f64),
            _ => Scalar::Whole(stored.into()),
        }
    }

    pub fn bytes(self, stored: &[u8]) -> Scalar<'_> {
        match (self, stored) {
            (Self::Text, _) => Scalar::Text(stored.into()),
            (Self::Half, &[low, high]) => Scalar::Single(Half::from_le_bytes([low, high]).into()),
            // The digits are a big-endian integer in two's complement.
            (Self::Decimal { scale }, &[first, ..]) if stored.len() <= 32 => {
                let mut wide = [if first >= 0x80 { 0xff } else { 0 }; 32];
                wide[32 - stored.len()..].copy_from_slice(stored);
                Scalar::Decimal(i256::from_be_bytes(wide), scale)
            }
            _ => Scalar::binary(stored),
        }
    }
}

/// The timestamps of Spark and Hive.
pub fn int96(stored: &Int96) -> Scalar<'_> {
    Scalar::moment(stored.to_micros(), TimeUnit::Microsecond, false)
}
