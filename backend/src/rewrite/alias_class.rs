//! The classes of loads and stores. Two may touch the same memory only if one's class is the other's, or lies below it.

use accc_ir::Attribute;

const ROOT: &str = r#"#llvm.tbaa_root<id = "accc">"#;

pub(super) fn class(name: &str) -> String {
    subclass(ROOT, name)
}

pub(super) fn subclass(parent: &str, name: &str) -> String {
    format!("#llvm.tbaa_type_desc<id = {}, members = {{<{parent}, 0>}}>", Attribute::string(name))
}

pub(super) fn tag(class: &str) -> Attribute {
    Attribute::parse(&format!("[#llvm.tbaa_tag<base_type = {class}, access_type = {class}, offset = 0>]"))
}
