//! Writes synthetic chunks.

/// The types that all chunks have. `*` marks a key of a pool, and `[]` an array.
const COMMON_TYPES: &str = "long; boolean; java.lang.String; Symbol string:java.lang.String; Class name:*Symbol; \
    Method type:*Class name:*Symbol descriptor:*Symbol; Frame method:*Method lineNumber:long; \
    StackTrace truncated:boolean frames:[]Frame; Thread javaName:java.lang.String osThreadId:long virtual:boolean; \
    jdk.ExecutionSample startTime:long sampledThread:*Thread stackTrace:*StackTrace";

pub const START: i64 = 1_700_000_000_000_000_000;

pub fn number(mut value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 && bytes.len() < 8 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    [bytes, vec![value as u8]].concat()
}

pub fn numbers(values: &[u64]) -> Vec<u8> {
    values.iter().copied().flat_map(number).collect()
}

pub fn text(text: &str) -> Vec<u8> {
    [&[3], &number(text.len() as u64)[..], text.as_bytes()].concat()
}

/// The size is padded to four bytes, as the JVM often pads it.
fn event(id: u64, fields: &[u8]) -> Vec<u8> {
    let body = [&number(id), fields].concat();
    let size = [0, 7, 14, 21].map(|shift| ((body.len() + 4) >> shift) as u8 & 0x7f | u8::from(shift < 21) << 7);
    [&size, &body[..]].concat()
}

pub struct Chunk {
    types: Vec<String>,
    events: Vec<u8>,
    constants: Vec<u8>,
    symbols: u64,
    pub start: i64,
    pub ticks_per_second: i64,
    pub state: u8,
}

impl Chunk {
    /// A chunk of ten seconds, with these types before the common ones.
    pub fn new(types: &[&str]) -> Chunk {
        let types = types.iter().copied().chain(COMMON_TYPES.split("; ")).map(str::to_owned).collect();
        let (events, constants) = Default::default();
        Chunk { types, events, constants, symbols: 0, start: START, ticks_per_second: 1_000_000_000, state: 0 }
    }

    pub fn id(&self, name: &str) -> u64 {
        self.types.iter().position(|it| it.split(' ').next() == Some(name)).unwrap() as u64 + 2
    }

    pub fn event(&mut self, class: &str, fields: &[&[u8]]) {
        self.events.extend(event(self.id(class), &fields.concat()));
    }

    /// Each constant gets a checkpoint of its own.
    pub fn constant(&mut self, class: &str, key: u64, fields: &[&[u8]]) {
        self.constants.extend(event(1, &[numbers(&[0, 0, 0, 0, 1, self.id(class), 1, key]), fields.concat()].concat()));
    }

    pub fn symbol(&mut self, string: &[u8]) -> u64 {
        self.symbols += 1;
        self.constant("Symbol", self.symbols, &[string]);
        self.symbols
    }

    /// Adds a stack of one frame. Its method and its class have the same key as the stack.
    pub fn stack(&mut self, key: u64, class: &str, method: &[u8], descriptor: &str) {
        let [class, method, descriptor] = [&text(class), method, &text(descriptor)].map(|it| self.symbol(it));
        self.constant("Class", key, &[&number(class)]);
        self.constant("Method", key, &[&numbers(&[key, method, descriptor])]);
        self.constant("StackTrace", key, &[&numbers(&[0, 1, key, 7])]);
    }

    /// Adds a stack in which the method with the key `caller` calls another method.
    pub fn call(&mut self, key: u64, caller: u64, class: &str, method: &str) {
        self.stack(1000 + key, class, &text(method), "()V");
        self.constant("StackTrace", key, &[&numbers(&[0, 2, 1000 + key, 7, caller, 7])]);
    }

    pub fn sample(&mut self, ticks: u64, stack: u64) {
        self.event("jdk.ExecutionSample", &[&numbers(&[ticks, 0, stack])]);
    }

    fn metadata(&self) -> Vec<u8> {
        let (mut words, mut tree) = (Vec::new(), Vec::new());
        let mut element = |name: &str, attributes: &[(&str, &str)], children: usize| {
            let mut word = |word: &str| {
                words.push(text(word));
                words.len() as u64 - 1
            };
            tree.extend([word(name), attributes.len() as u64]);
            tree.extend(attributes.iter().flat_map(|&(key, value)| [word(key), word(value)]));
            tree.push(children as u64);
        };
        element("root", &[], 1);
        element("metadata", &[], self.types.len());
        for class in &self.types {
            let parts: Vec<_> = class.split(' ').collect();
            element("class", &[("name", parts[0]), ("id", &self.id(parts[0]).to_string())], parts.len() - 1);
            for (name, class) in parts[1..].iter().map(|field| field.split_once(':').unwrap()) {
                let id = self.id(class.trim_start_matches(['*', '[', ']'])).to_string();
                let mut attributes = vec![("name", name), ("class", &id)];
                attributes.extend(class.starts_with('*').then_some(("constantPool", "true")));
                attributes.extend(class.starts_with('[').then_some(("dimension", "1")));
                element("field", &attributes, 0);
            }
        }
        event(0, &[numbers(&[0, 0, 1, words.len() as u64]), words.concat(), numbers(&tree)].concat())
    }

    /// The events come first, then the types, and the constants last.
    pub fn bytes(&self) -> Vec<u8> {
        let body = [&self.events[..], &self.metadata(), &self.constants].concat();
        let [size, metadata] = [body.len(), self.events.len()].map(|length| length as i64 + 68);
        let header = [size, 0, metadata, self.start, 10_000_000_000, 0, self.ticks_per_second].map(i64::to_be_bytes);
        [b"FLR\0\0\x02\0\x01", header.as_flattened(), &[self.state, 0, 0, 1], &body].concat()
    }
}
