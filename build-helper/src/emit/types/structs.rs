//! Writes a struct, its `new`, and its conversions.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

use super::enums::word_idents;
use super::model::{Item, Member, Shape, Type};
use super::scope::Scope;
use crate::emit::attribute::doc;
use crate::emit::ident::Namespace;

#[derive(Clone, Copy, PartialEq)]
enum Presence {
    Required,
    /// The field is an `Option`, whose `None` is absent.
    Optional,
    /// The field is an `Option`, whose `None` is null.
    OrNull,
}

struct Field<'m> {
    ident: Ident,
    member: &'m Member,
    presence: Presence,
    /// Its type, without the `Option`.
    ty: &'m Type,
}

pub(super) struct Struct<'m> {
    item: &'m Item,
    name: &'m Ident,
    fields: Vec<Field<'m>>,
    /// The field for the members that the others do not hold.
    rest: Option<Ident>,
}

impl<'m> Struct<'m> {
    pub fn new(item: &'m Item, name: &'m Ident, members: &'m [Member], open: bool) -> Self {
        let mut names = Namespace::default();
        let field = |member: &'m Member| {
            // Only a request needs `Nullable` inside an `Option`, to tell "clear it" from "leave it".
            let (presence, ty) = match (&member.ty, member.required) {
                (Type::Nullable(inner), true) if item.is_received => (Presence::OrNull, &**inner),
                (Type::Nullable(inner), false) if !item.is_sent => (Presence::Optional, &**inner),
                (ty, true) => (Presence::Required, ty),
                (ty, false) => (Presence::Optional, ty),
            };
            Field { ident: names.snake(&member.name), member, presence, ty }
        };
        let fields = members.iter().map(field).collect();
        Self {
            item,
            name,
            fields,
            rest: (open || item.is_received).then(|| names.snake("additional_properties")),
        }
    }

    fn has_default(&self) -> bool {
        self.fields.iter().all(|field| field.presence != Presence::Required)
    }

    pub fn definition(&self, scope: &Scope<'_>) -> TokenStream {
        let (rt, name) = (&scope.runtime, self.name);
        let mut fields = TokenStream::new();
        for Field { ident, member, presence, ty } in &self.fields {
            let (doc, ty) = (doc(&member.doc), scope.ty(ty));
            fields.extend(match presence {
                Presence::Required => quote!(#doc pub #ident: #ty,),
                Presence::Optional | Presence::OrNull => quote!(#doc pub #ident: #rt::Option<#ty>,),
            });
        }
        if let Some(rest) = &self.rest {
            let doc = if self.item.is_received {
                " The members that the document does not list, and the nulls that the fields cannot hold."
            } else {
                " The properties that the schema allows without listing them."
            };
            fields.extend(quote!(#[doc = #doc] pub #rest: #rt::Object,));
        }
        let default = self.has_default().then(|| quote!(, Default));
        quote! {
            #[derive(Debug, Clone #default)]
            pub struct #name { #fields }
        }
    }

    pub fn implementations(&self, scope: &Scope<'_>) -> TokenStream {
        let (rt, name, constructor) = (&scope.runtime, self.name, self.constructor(scope));
        let wire_names = self.fields.iter().map(|field| &field.member.name);
        let (mut written, mut taken, mut read) = (TokenStream::new(), TokenStream::new(), TokenStream::new());
        for (index, Field { ident, presence, ty, .. }) in self.fields.iter().enumerate() {
            let (write, take) = match (presence, ty.needs_serde()) {
                (Presence::Optional, true) => {
                    (quote!(#rt::Serialized::optional(self.#ident.as_ref())), quote!(optional_serde))
                }
                (_, true) => (quote!(#rt::Serialized::new(&self.#ident)), quote!(serde)),
                (Presence::OrNull, false) => (quote!(#rt::OrNull(&self.#ident)), quote!(or_null)),
                (_, false) => (quote!(self.#ident), quote!(take)),
            };
            written.extend(quote!(&#write,));
            // Every field is taken before any failure is returned, because an edit must see them all.
            taken.extend(quote!(fields.#take(),));
            let index = proc_macro2::Literal::usize_unsuffixed(index);
            read.extend(quote!(#ident: taken.#index?,));
        }
        let (write, open) = match &self.rest {
            Some(rest) => {
                read.extend(quote!(#rest: fields.rest()));
                let method = if self.item.is_received { quote!(received) } else { quote!(open) };
                (quote!(#method(Self::NAMES, &[#written], &self.#rest)), quote!(open))
            }
            None => (quote!(closed(Self::NAMES, &[#written])), quote!(closed)),
        };
        let (mut write, mut check, choices) = (quote!(writer.#write), None, self.choices(rt));
        if choices.is_some() {
            let is_received = self.item.is_received;
            check = Some(quote!(fields.choices(Self::CHOICES, #is_received)?;));
            if is_received && self.item.is_sent {
                write = quote!(let json = #write; writer.choices(json, Self::CHOICES));
            }
        }
        let fields = if read.is_empty() { quote!(_) } else { quote!(fields) };
        let taken = (!taken.is_empty()).then(|| quote!(let taken = (#taken);));
        quote! {
            impl #name {
                #[doc = " Takes the required fields, and leaves the others empty."]
                #[inline]
                #constructor
            }

            impl #rt::Wire for #name {
                const NAMES: &'static [&'static str] = &[#(#wire_names),*];
                #choices
                #[inline]
                fn write(&self, writer: &mut #rt::Writer) -> #rt::Option<#rt::Value> {
                    #write
                }
                #[inline]
                fn read(value: #rt::Option<&#rt::Value>, reader: &mut #rt::Reader) -> #rt::Option<Self> {
                    let #fields = &mut reader.#open(value, Self::NAMES)?;
                    #check
                    #taken
                    #rt::Some(Self { #read })
                }
            }
        }
    }

    fn choices(&self, rt: &TokenStream) -> Option<TokenStream> {
        let members =
            self.fields.iter().map(|field| field.member).filter(|member| !member.choices.is_empty());
        let entries: Vec<TokenStream> =
            members.map(|Member { name, choices, .. }| quote!((#name, &[#(#choices),*]))).collect();
        (!entries.is_empty()).then(|| quote!(const CHOICES: #rt::Choices = &[#(#entries),*];))
    }

    fn constructor(&self, scope: &Scope<'_>) -> TokenStream {
        let rt = &scope.runtime;
        if self.has_default() && self.fields.iter().all(|field| field.member.preset.is_none()) {
            return quote!(pub fn new() -> Self { #rt::Default::default() });
        }
        let (mut parameters, mut values) = (TokenStream::new(), TokenStream::new());
        for Field { ident, member, presence, ty } in &self.fields {
            if let Some(preset) = &member.preset {
                let value = preset_value(preset, ty, scope);
                values.extend(if *presence == Presence::Required {
                    quote!(#ident: #value,)
                } else {
                    quote!(#ident: #rt::Some(#value),)
                });
            } else if *presence != Presence::Required {
                values.extend(quote!(#ident: #rt::None,));
            } else if has_shorter_forms(ty, scope) {
                let ty = scope.ty(ty);
                parameters.extend(quote!(#ident: impl #rt::Into<#ty>,));
                values.extend(quote!(#ident: #ident.into(),));
            } else {
                let ty = scope.ty(ty);
                parameters.extend(quote!(#ident: #ty,));
                values.extend(quote!(#ident,));
            }
        }
        let rest = self.rest.as_ref().map(|rest| quote!(#rest: #rt::Object::new()));
        quote!(pub fn new(#parameters) -> Self { Self { #values #rest } })
    }
}

/// Whether callers would rather give something that converts to the type: a `&str`, or a union's variant.
fn has_shorter_forms(ty: &Type, scope: &Scope<'_>) -> bool {
    match ty {
        Type::Named(item) => matches!(scope.items[*item].shape, Shape::Union { .. }),
        other => *other == Type::String,
    }
}

fn preset_value(preset: &str, ty: &Type, scope: &Scope<'_>) -> TokenStream {
    if let Type::Named(item) = ty
        && let Shape::Strings(words) = &scope.items[*item].shape
    {
        let (path, idents) = (scope.path(*item), word_idents(words, &mut Namespace::default()));
        let variant = words.iter().zip(idents).find(|(word, _)| *word == preset).map(|(_, ident)| ident);
        return quote!(#path::#variant);
    }
    let number = match ty {
        Type::I64 | Type::U64 => preset.parse().ok().map(Literal::i128_unsuffixed),
        Type::F64 => preset.parse().ok().map(Literal::f64_unsuffixed),
        Type::Bool => return if preset == "true" { quote!(true) } else { quote!(false) },
        _ => None,
    };
    number.map_or_else(|| quote!(#preset.into()), |number| quote!(#number))
}
