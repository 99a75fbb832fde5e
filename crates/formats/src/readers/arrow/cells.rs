//! One Arrow array, a cell at a time.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, downcast_dictionary_array, downcast_run_array};
use arrow_buffer::{ArrowNativeType, NullBuffer, i256};
use arrow_schema::{DataType, TimeUnit};

use crate::draft::Draft;
use crate::number::EXACT_WHOLE;
use crate::scalar::Scalar;

type Getter<'a> = Box<dyn Fn(usize) -> Scalar<'a> + Sync + 'a>;

pub struct Cells<'a> {
    array: &'a dyn Array,
    value: Getter<'a>,
    nulls: Option<NullBuffer>,
    is_text: bool,
}

pub fn can_read(kind: &DataType) -> bool {
    let kind = value_type(kind);
    !kind.is_nested() && !matches!(kind, DataType::Interval(_))
}

fn value_type(kind: &DataType) -> &DataType {
    match kind {
        DataType::Dictionary(_, values) => value_type(values),
        DataType::RunEndEncoded(_, values) => value_type(values.data_type()),
        plain => plain,
    }
}

impl<'a> Cells<'a> {
    /// Of an array that [`can_read`] accepts.
    pub fn of(array: &'a dyn Array, absent: Option<&NullBuffer>) -> Self {
        let kind = value_type(array.data_type());
        Self {
            array,
            value: getter(array),
            nulls: NullBuffer::union(absent, array.nulls()),
            is_text: !kind.is_primitive() && *kind != DataType::Boolean,
        }
    }

    #[inline]
    fn get(&self, row: usize) -> Scalar<'a> {
        match &self.nulls {
            Some(nulls) if nulls.is_null(row) => Scalar::Empty,
            _ => (self.value)(row),
        }
    }

    pub fn text_bytes(&self, rows: Range<usize>) -> u64 {
        let rows = rows.take_while(|_| self.is_text);
        rows.map(|row| self.get(row).text_bytes()).sum()
    }

    pub fn push_to(&self, rows: Range<usize>, draft: &mut Draft) {
        draft.reserve(rows.len());
        let has_nulls = (self.nulls.as_ref()).is_some_and(|nulls| nulls.null_count() > 0);
        if has_nulls || !push_plain(self.array, rows.clone(), draft) {
            rows.for_each(|row| self.get(row).push_to(draft));
        }
    }
}

/// Adds the commonest kinds of number all at once. False if the rows need a closer look.
fn push_plain(array: &dyn Array, rows: Range<usize>, draft: &mut Draft) -> bool {
    fn push<T: ArrowPrimitiveType>(
        (array, rows, draft): (&dyn Array, Range<usize>, &mut Draft),
        number: impl Fn(T::Native) -> f64,
    ) -> bool {
        let numbers = || {
            array.as_primitive::<T>().values()[rows.clone()]
                .iter()
                .map(|&x| number(x))
        };
        // A fold vectorises where `all` does not.
        let is_plain = numbers().fold(true, |all, x| all & (x.abs() < EXACT_WHOLE));
        if is_plain {
            draft.extend_finite(numbers());
        }
        is_plain
    }
    match array.data_type() {
        DataType::Float64 => push::<Float64Type>((array, rows, draft), |x| x),
        DataType::Int64 => push::<Int64Type>((array, rows, draft), |x| x as f64),
        DataType::Int32 => push::<Int32Type>((array, rows, draft), f64::from),
        _ => false,
    }
}

fn getter<'a>(array: &'a dyn Array) -> Getter<'a> {
    use DataType::*;
    use TimeUnit::*;
    macro_rules! each {
        ($array:expr, $scalar:expr) => {{
            let array = $array;
            Box::new(move |row| $scalar(array.value(row)))
        }};
    }
    macro_rules! primitive {
        ($kind:ty, $scalar:expr) => {
            each!(array.as_primitive::<$kind>(), $scalar)
        };
    }
    fn whole(number: impl Into<i128>) -> Scalar<'static> {
        Scalar::Whole(number.into())
    }
    fn decimal<T: Into<i128>>(scale: i8) -> impl Fn(T) -> Scalar<'static> {
        move |digits| Scalar::Decimal(i256::from_i128(digits.into()), scale.into())
    }
    let text = |text: &'a str| Scalar::Text(text.as_bytes().into());
    match *array.data_type() {
        Boolean => each!(array.as_boolean(), whole),
        Int8 => primitive!(Int8Type, whole),
        Int16 => primitive!(Int16Type, whole),
        Int32 => primitive!(Int32Type, whole),
        Int64 => primitive!(Int64Type, whole),
        UInt8 => primitive!(UInt8Type, whole),
        UInt16 => primitive!(UInt16Type, whole),
        UInt32 => primitive!(UInt32Type, whole),
        UInt64 => primitive!(UInt64Type, whole),
        Float16 => primitive!(Float16Type, |x| Scalar::Single(f32::from(x))),
        Float32 => primitive!(Float32Type, Scalar::Single),
        Float64 => primitive!(Float64Type, Scalar::Number),
        Decimal32(_, scale) => primitive!(Decimal32Type, decimal(scale)),
        Decimal64(_, scale) => primitive!(Decimal64Type, decimal(scale)),
        Decimal128(_, scale) => primitive!(Decimal128Type, decimal(scale)),
        Decimal256(_, scale) => primitive!(Decimal256Type, |x| Scalar::Decimal(x, scale.into())),
        Date32 => primitive!(Date32Type, Scalar::date),
        Date64 => primitive!(Date64Type, |x| Scalar::moment(x, Millisecond, false)),
        Time32(Second) => primitive!(Time32SecondType, |x| Scalar::time(i64::from(x), Second)),
        Time32(unit) => primitive!(Time32MillisecondType, |x| Scalar::time(i64::from(x), unit)),
        Time64(unit) => counts(array, move |x| Scalar::time(x, unit)),
        Timestamp(unit, ref zone) => {
            let is_utc = zone.is_some();
            counts(array, move |x| Scalar::moment(x, unit, is_utc))
        }
        Duration(_) => counts(array, |x| Scalar::Number(x as f64)),
        Utf8 => each!(array.as_string::<i32>(), text),
        LargeUtf8 => each!(array.as_string::<i64>(), text),
        Utf8View => each!(array.as_string_view(), text),
        Binary => each!(array.as_binary::<i32>(), Scalar::binary),
        LargeBinary => each!(array.as_binary::<i64>(), Scalar::binary),
        BinaryView => each!(array.as_binary_view(), Scalar::binary),
        FixedSizeBinary(_) => each!(array.as_fixed_size_binary(), Scalar::binary),
        Dictionary(..) => downcast_dictionary_array! {
            array => {
                let values = Cells::of(array.values(), None);
                Box::new(move |row| values.get(array.keys().value(row).as_usize()))
            },
            _ => unreachable!("it is a dictionary"),
        },
        RunEndEncoded(..) => downcast_run_array! {
            array => {
                let values = Cells::of(array.values(), None);
                Box::new(move |row| values.get(array.get_physical_index(row)))
            },
            _ => unreachable!("it is in runs"),
        },
        Null => Box::new(|_| Scalar::Empty),
        ref other => unreachable!("`can_read` refuses {other}"),
    }
}

/// Of an array that counts some unit of time in 64 bits.
fn counts<'a>(array: &dyn Array, scalar: impl Fn(i64) -> Scalar<'a> + Sync + 'a) -> Getter<'a> {
    let data = array.to_data();
    let buffer = data.buffers()[0].clone();
    let counts = arrow_buffer::ScalarBuffer::<i64>::new(buffer, data.offset(), data.len());
    Box::new(move |row| scalar(counts[row]))
}
