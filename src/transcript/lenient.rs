//! Field types that read a value of the wrong JSON type as absent.
//!
//! The format changes weekly, and one odd field must not cost the rest of its record.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

trait Lenient<'de>: Default {
    fn text(_: Cow<'de, str>) -> Self {
        Self::default()
    }
    fn number(_: u64) -> Self {
        Self::default()
    }
    fn flag(_: bool) -> Self {
        Self::default()
    }
    fn object<A: MapAccess<'de>>(map: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_map(map).map(|_| Self::default())
    }
    fn list<A: SeqAccess<'de>>(seq: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_seq(seq).map(|_| Self::default())
    }
}

struct AnyValue<T>(PhantomData<T>);

impl<'de, T: Lenient<'de>> Visitor<'de> for AnyValue<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("any JSON value")
    }
    fn visit_borrowed_str<E>(self, value: &'de str) -> Result<T, E> {
        Ok(T::text(Cow::Borrowed(value)))
    }
    fn visit_str<E>(self, value: &str) -> Result<T, E> {
        Ok(T::text(Cow::Owned(value.to_owned())))
    }
    fn visit_u64<E>(self, value: u64) -> Result<T, E> {
        Ok(T::number(value))
    }
    fn visit_i64<E>(self, _: i64) -> Result<T, E> {
        Ok(T::default())
    }
    fn visit_f64<E>(self, value: f64) -> Result<T, E> {
        Ok(T::number(value as u64))
    }
    fn visit_bool<E>(self, value: bool) -> Result<T, E> {
        Ok(T::flag(value))
    }
    fn visit_unit<E>(self) -> Result<T, E> {
        Ok(T::default())
    }
    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
        T::object(map)
    }
    fn visit_seq<A: SeqAccess<'de>>(self, seq: A) -> Result<T, A::Error> {
        T::list(seq)
    }
}

macro_rules! deserialize_leniently {
    ([$($generics:tt)*] $type:ty) => {
        impl<$($generics)*> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                input.deserialize_any(AnyValue(PhantomData))
            }
        }
    };
}

#[derive(Default)]
pub struct Text<'a>(Option<Cow<'a, str>>);

impl Text<'_> {
    pub fn get(&self) -> Option<&str> {
        self.0.as_deref()
    }
    pub fn or_empty(&self) -> &str {
        self.get().unwrap_or_default()
    }
    pub fn owned(&self) -> Option<String> {
        self.get().map(str::to_owned)
    }
    pub fn is(&self, value: &str) -> bool {
        self.get() == Some(value)
    }
}

impl<'de: 'a, 'a> Lenient<'de> for Text<'a> {
    fn text(value: Cow<'de, str>) -> Self {
        Self(Some(value))
    }
}
deserialize_leniently!(['de: 'a, 'a] Text<'a>);

/// A token count. Values past 32 bits are no real count, and would overflow sums.
#[derive(Default, Clone, Copy)]
pub struct Count(pub u64);

impl<'de> Lenient<'de> for Count {
    fn text(value: Cow<'de, str>) -> Self {
        Self::number(value.parse().unwrap_or_default())
    }

    fn number(value: u64) -> Self {
        Self(u32::try_from(value).unwrap_or_default().into())
    }
}
deserialize_leniently!(['de] Count);

#[derive(Default, Clone, Copy)]
pub struct Flag(pub bool);

impl Lenient<'_> for Flag {
    fn flag(value: bool) -> Self {
        Self(value)
    }
}
deserialize_leniently!(['de] Flag);

pub struct Object<T>(pub Option<T>);

impl<T> Default for Object<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Object<T> {
    pub fn get(&self) -> Option<&T> {
        self.0.as_ref()
    }
}

impl<'de, T: Deserialize<'de>> Lenient<'de> for Object<T> {
    fn object<A: MapAccess<'de>>(map: A) -> Result<Self, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map)).map(|value| Self(Some(value)))
    }
}
deserialize_leniently!(['de, T: Deserialize<'de>] Object<T>);

pub struct List<T>(pub Vec<T>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Lenient<'de> for List<T> {
    fn list<A: SeqAccess<'de>>(mut seq: A) -> Result<Self, A::Error> {
        let mut values = Vec::new();
        while let Some(value) = seq.next_element()? {
            values.push(value);
        }
        Ok(Self(values))
    }
}
deserialize_leniently!(['de, T: Deserialize<'de>] List<T>);
