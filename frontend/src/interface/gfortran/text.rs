//! The text of gfortran's module files: nested lists of words, numbers and quoted strings.

/// Far more than any declaration needs, and far less than would endanger the stack.
const MAX_DEPTH: usize = 1000;

/// Each accessor gives `None` if the node is something else, which means that the file is damaged.
pub enum Node<'t> {
    List(Vec<Node<'t>>),
    /// A keyword or a number.
    Word(&'t str),
    /// What stands between the quotes.
    Quoted(&'t str),
}

pub fn parse(text: &str) -> Option<Vec<Node<'_>>> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let (mut nodes, mut starts) = (Vec::new(), Vec::new());
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at += 1;
        match byte {
            b' ' | b'\n' | b'\r' => {}
            b'(' if starts.len() < MAX_DEPTH => starts.push(nodes.len()),
            b'(' => return None,
            b')' => {
                let list = nodes.split_off(starts.pop()?);
                nodes.push(Node::List(list));
            }
            b'\'' => {
                at += text[at..].find('\'')? + 1;
                while bytes.get(at) == Some(&b'\'') {
                    at += text[at + 1..].find('\'')? + 2;
                }
                nodes.push(Node::Quoted(&text[start + 1..at - 1]));
            }
            _ => {
                while !matches!(bytes.get(at), None | Some(b' ' | b'\n' | b'\r' | b'(' | b')' | b'\'')) {
                    at += 1;
                }
                nodes.push(Node::Word(&text[start..at]));
            }
        }
    }
    starts.is_empty().then_some(nodes)
}

impl<'t> Node<'t> {
    pub fn list(&self) -> Option<&[Node<'t>]> {
        if let Node::List(nodes) = self { Some(nodes) } else { None }
    }

    pub fn word(&self) -> Option<&'t str> {
        if let Node::Word(word) = self { Some(word) } else { None }
    }

    pub fn number<T: std::str::FromStr>(&self) -> Option<T> {
        self.word()?.parse().ok()
    }

    pub fn quoted(&self) -> Option<&'t str> {
        if let Node::Quoted(text) = self { Some(text) } else { None }
    }

    /// The characters of a string constant, in which `''`, `\\` and `\U` with eight digits each stand for one.
    pub fn codes(&self) -> Option<Vec<u32>> {
        let (mut rest, mut codes) = (self.quoted()?.as_bytes(), Vec::new());
        while !rest.is_empty() {
            let (code, length) = match rest {
                [b'\\', b'U', ..] => {
                    (u32::from_str_radix(str::from_utf8(rest.get(2..10)?).ok()?, 16).ok()?, 10)
                }
                [b'\\', b'\\', ..] | [b'\'', b'\'', ..] => (rest[0].into(), 2),
                _ => (rest[0].into(), 1),
            };
            codes.push(code);
            rest = &rest[length..];
        }
        Some(codes)
    }
}
