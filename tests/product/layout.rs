//! Imports go only down the list of modules.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use walkdir::WalkDir;

/// A module may use those after it.
const LAYERS: &str = "main lib cli demo tui serve monitor actions claude search session index app config store \
                      advice replay memory policy spend context transcript format model";

/// The top-level modules that the code names, by `crate::` or by enough `super::`. `depth` is the length of its own
/// module's path.
fn modules_used(code: TokenStream, depth: usize, used: &mut BTreeSet<String>) {
    let tokens: Vec<TokenTree> =
        code.into_iter().filter(|token| !matches!(token, TokenTree::Punct(mark) if mark.as_char() == ':')).collect();
    let is_word = |at: usize, word: &str| matches!(tokens.get(at), Some(TokenTree::Ident(found)) if found == word);
    for (at, token) in tokens.iter().enumerate() {
        let supers = (0..=at).rev().take_while(|at| is_word(*at, "super")).count();
        if is_word(at, "crate") || supers == depth {
            used.extend(tokens.get(at + 1).into_iter().flat_map(first_segments));
        }
        if let TokenTree::Group(group) = token {
            let is_module = at >= 2 && is_word(at - 2, "mod");
            modules_used(group.stream(), depth + usize::from(is_module), used);
        }
    }
}

/// `a` for `a`, and `a` and `c` for `{a::b, c}`.
fn first_segments(token: &TokenTree) -> Vec<String> {
    let TokenTree::Group(group) = token else { return vec![token.to_string()] };
    let inside: Vec<String> = group.stream().into_iter().map(|token| token.to_string()).collect();
    inside.split(|token| token == ",").filter_map(|path| path.first().cloned()).collect()
}

/// The modules above its own that the file at `path` under `src` uses.
fn upward_imports(path: &Path, code: &str) -> Vec<String> {
    let module = path.with_extension("");
    let parts: Vec<&str> = module.iter().filter_map(|part| part.to_str()).filter(|part| *part != "mod").collect();
    let layers: Vec<&str> = LAYERS.split_whitespace().collect();
    let own = layers.iter().position(|layer| *layer == parts[0]);
    let above = &layers[..own.unwrap_or_else(|| panic!("give {} its place in LAYERS", parts[0]))];
    let mut used = BTreeSet::new();
    modules_used(code.parse().unwrap(), parts.len(), &mut used);
    used.into_iter().filter(|module| above.contains(&module.as_str())).collect()
}

#[test]
fn no_import_goes_up_the_list() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut upward = Vec::new();
    for file in WalkDir::new(&source).into_iter().map(Result::unwrap) {
        if file.path().extension().is_some_and(|extension| extension == "rs") {
            let path = file.path().strip_prefix(&source).unwrap();
            let modules = upward_imports(path, &fs::read_to_string(file.path()).unwrap());
            upward.extend(modules.iter().map(|module| format!("{} uses {module}", path.display())));
        }
    }
    assert_eq!(upward, [""; 0]);
}

#[test]
fn an_upward_import_is_found_however_it_is_written() {
    for (path, code) in [
        ("store/items.rs", "use crate::tui::Palette;"),
        ("store/items.rs", "use crate::{model::Block, tui::{self, Palette}};"),
        ("store/items.rs", "fn f() { println!(\"{}\", crate::tui::name()); }"),
        ("store/items.rs", "use super::super::tui;"),
        ("store/mod.rs", "use super::tui;"),
        ("format.rs", "mod tests { use super::super::tui; }"),
    ] {
        assert_eq!(upward_imports(Path::new(path), code), ["tui"], "{code}");
    }
    let harmless = "// crate::tui\n use super::search; const NAME: &str = \"crate::tui\"; use crate::model::search;";
    assert_eq!(upward_imports(Path::new("store/items.rs"), harmless), [""; 0]);
}
