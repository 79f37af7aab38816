/// The tools that were compiled from the OpenAPI document.
#[allow(
    dead_code,
    unreachable_pub,
    unused_qualifications,
    clippy::all,
    clippy::pedantic,
    clippy::nursery,
    clippy::restriction
)]
pub static TABLE: ::oas_mcp_runtime::Table = {
    #[allow(unused_imports)]
    use ::oas_mcp_runtime::__private::table::*;
    Table {
        tools: &[
            Tool {
                name: "get_pets_petId",
                title: "Get a *pet*",
                description: "Get a *pet*",
                path: "/pets/{petId}",
                route: "/pets/{}",
                schema: "{\"type\":\"object\",\"properties\":{\"petId\":{\"type\":\"integer\"},\"view\":{\"enum\":[\"full\"]}},\"required\":[\"petId\"],\"additionalProperties\":false}",
                segments: &[Segment::Text("/pets/"), Segment::Value(0)],
                params: &[
                    Param::new("petId", Location::Path),
                    Param::new("view", Location::Query),
                ],
                accept: "",
                ..Tool::DEFAULT
            },
        ],
        ..Table::EMPTY
    }
};
/// Starts to build a server with these tools.
#[allow(
    dead_code,
    unreachable_pub,
    unused_qualifications,
    clippy::all,
    clippy::pedantic,
    clippy::nursery,
    clippy::restriction
)]
pub fn server() -> ::oas_mcp_runtime::ServerBuilder {
    ::oas_mcp_runtime::ServerBuilder::new(&TABLE)
}
/// Get a \*pet\*
///
/// The arguments of `GET /pets/{petId}`, the tool `get_pets_petId`.
#[allow(
    dead_code,
    unreachable_pub,
    unused_qualifications,
    clippy::all,
    clippy::pedantic,
    clippy::nursery,
    clippy::restriction
)]
pub struct GetPetsPetId {
    /// petId
    pub pet_id: i64,
    /// view
    pub view: ::oas_mcp_runtime::__private::Option<types::GetPetsPetIdView>,
}
#[automatically_derived]
#[allow(
    dead_code,
    unreachable_pub,
    unused_qualifications,
    clippy::all,
    clippy::pedantic,
    clippy::nursery,
    clippy::restriction
)]
impl ::core::fmt::Debug for GetPetsPetId {
    #[inline]
    fn fmt(&self, f: &mut ::core::fmt::Formatter) -> ::core::fmt::Result {
        ::core::fmt::Formatter::debug_struct_field2_finish(
            f,
            "GetPetsPetId",
            "pet_id",
            &self.pet_id,
            "view",
            &&self.view,
        )
    }
}
#[automatically_derived]
#[allow(
    dead_code,
    unreachable_pub,
    unused_qualifications,
    clippy::all,
    clippy::pedantic,
    clippy::nursery,
    clippy::restriction
)]
impl ::core::clone::Clone for GetPetsPetId {
    #[inline]
    fn clone(&self) -> GetPetsPetId {
        GetPetsPetId {
            pet_id: ::core::clone::Clone::clone(&self.pet_id),
            view: ::core::clone::Clone::clone(&self.view),
        }
    }
}
#[allow(
    dead_code,
    unreachable_pub,
    unused_qualifications,
    clippy::all,
    clippy::pedantic,
    clippy::nursery,
    clippy::restriction
)]
const _: () = {
    use ::oas_mcp_runtime::__private as __rt;
    impl GetPetsPetId {
        /// Takes the required fields, and leaves the others empty.
        #[inline]
        pub fn new(pet_id: i64) -> Self {
            Self { pet_id, view: __rt::None }
        }
    }
    impl __rt::Wire for GetPetsPetId {
        const NAMES: &'static [&'static str] = &["petId", "view"];
        #[inline]
        fn write(&self, writer: &mut __rt::Writer) -> __rt::Option<__rt::Value> {
            writer.closed(Self::NAMES, &[&self.pet_id, &self.view])
        }
        #[inline]
        fn read(
            value: __rt::Option<&__rt::Value>,
            reader: &mut __rt::Reader,
        ) -> __rt::Option<Self> {
            let fields = &mut reader.closed(value, Self::NAMES)?;
            let taken = (fields.take(), fields.take());
            __rt::Some(Self {
                pet_id: taken.0?,
                view: taken.1?,
            })
        }
    }
    impl __rt::Arguments for GetPetsPetId {
        const TOOL: &'static str = "get_pets_petId";
        type Reply = __rt::Value;
        type Error = __rt::Value;
    }
    impl ::oas_mcp_runtime::__private::serde::Serialize for GetPetsPetId {
        #[inline]
        fn serialize<S>(
            &self,
            serializer: S,
        ) -> ::oas_mcp_runtime::__private::Result<S::Ok, S::Error>
        where
            S: ::oas_mcp_runtime::__private::serde::Serializer,
        {
            ::oas_mcp_runtime::__private::serialize(self, serializer)
        }
    }
    impl<'de> ::oas_mcp_runtime::__private::serde::Deserialize<'de> for GetPetsPetId {
        #[inline]
        fn deserialize<D>(
            deserializer: D,
        ) -> ::oas_mcp_runtime::__private::Result<Self, D::Error>
        where
            D: ::oas_mcp_runtime::__private::serde::Deserializer<'de>,
        {
            ::oas_mcp_runtime::__private::deserialize(deserializer)
        }
    }
    impl ::oas_mcp_runtime::__private::PartialEq for GetPetsPetId {
        #[inline]
        fn eq(&self, other: &Self) -> bool {
            ::oas_mcp_runtime::__private::is_equal(self, other)
        }
    }
};
/// The types that the tools' arguments and replies are made of.
#[allow(
    dead_code,
    unreachable_pub,
    unused_qualifications,
    clippy::all,
    clippy::pedantic,
    clippy::nursery,
    clippy::restriction
)]
#[allow(missing_copy_implementations, variant_size_differences)]
pub mod types {
    use ::oas_mcp_runtime::__private as __rt;
    /// `view` of `GET /pets/{petId}`, the tool `get_pets_petId`.
    pub enum GetPetsPetIdView {
        /// "full"
        Full,
    }
    #[automatically_derived]
    impl ::core::fmt::Debug for GetPetsPetIdView {
        #[inline]
        fn fmt(&self, f: &mut ::core::fmt::Formatter) -> ::core::fmt::Result {
            ::core::fmt::Formatter::write_str(f, "Full")
        }
    }
    #[automatically_derived]
    #[doc(hidden)]
    unsafe impl ::core::clone::TrivialClone for GetPetsPetIdView {}
    #[automatically_derived]
    impl ::core::clone::Clone for GetPetsPetIdView {
        #[inline]
        fn clone(&self) -> GetPetsPetIdView {
            *self
        }
    }
    #[automatically_derived]
    impl ::core::marker::Copy for GetPetsPetIdView {}
    #[automatically_derived]
    impl ::core::marker::StructuralPartialEq for GetPetsPetIdView {}
    #[automatically_derived]
    impl ::core::cmp::PartialEq for GetPetsPetIdView {
        #[inline]
        fn eq(&self, other: &GetPetsPetIdView) -> bool {
            true
        }
    }
    #[automatically_derived]
    impl ::core::cmp::Eq for GetPetsPetIdView {
        #[doc(hidden)]
        #[coverage(off)]
        fn assert_fields_are_eq(&self) {}
    }
    impl GetPetsPetIdView {
        /// The string that stands for it.
        #[inline]
        pub const fn as_str(self) -> &'static str {
            ["full"][self as usize]
        }
    }
    impl __rt::Wire for GetPetsPetIdView {
        #[inline]
        fn write(&self, writer: &mut __rt::Writer) -> __rt::Option<__rt::Value> {
            writer.word(self.as_str())
        }
        #[inline]
        fn read(
            value: __rt::Option<&__rt::Value>,
            reader: &mut __rt::Reader,
        ) -> __rt::Option<Self> {
            reader.choice(value, &[Self::Full], |member| member.as_str(), __rt::None)
        }
    }
    impl ::oas_mcp_runtime::__private::serde::Serialize for GetPetsPetIdView {
        #[inline]
        fn serialize<S>(
            &self,
            serializer: S,
        ) -> ::oas_mcp_runtime::__private::Result<S::Ok, S::Error>
        where
            S: ::oas_mcp_runtime::__private::serde::Serializer,
        {
            ::oas_mcp_runtime::__private::serialize(self, serializer)
        }
    }
    impl<'de> ::oas_mcp_runtime::__private::serde::Deserialize<'de>
    for GetPetsPetIdView {
        #[inline]
        fn deserialize<D>(
            deserializer: D,
        ) -> ::oas_mcp_runtime::__private::Result<Self, D::Error>
        where
            D: ::oas_mcp_runtime::__private::serde::Deserializer<'de>,
        {
            ::oas_mcp_runtime::__private::deserialize(deserializer)
        }
    }
}
const _: () = {
    #[allow(dead_code, clippy::large_include_file)]
    fn track() {
        let _ = b"openapi: 3.1.0\npaths:\n  /pets/{petId}:\n    get:\n      summary: Get a *pet*\n      parameters:\n        - { name: petId, in: path, schema: { type: integer } }\n        - { name: view, in: query, schema: { enum: [full] } }\n";
    }
};
