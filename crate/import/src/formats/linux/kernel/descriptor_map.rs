//! A map from descriptors to files whose copies share what they have in common, so that a fork copies nothing.
//!
//! The map is a binary trie without one-way branches. A change copies at most the shared nodes on one or two paths.

use std::ops::RangeInclusive;
use std::rc::Rc;

use tracedrop_trace::FileId;

#[derive(Clone, Default)]
pub struct DescriptorMap(Option<Rc<Node>>);

#[derive(Clone)]
enum Node {
    Leaf {
        descriptor: u32,
        file: FileId,
    },
    /// The descriptors below a branch agree with `prefix` above `bit`, and `bit` chooses the child.
    Branch {
        prefix: u32,
        bit: u32,
        children: [Rc<Node>; 2],
    },
}

impl DescriptorMap {
    #[inline]
    pub fn get(&self, wanted: u32) -> Option<FileId> {
        let mut node = self.0.as_deref()?;
        loop {
            match node {
                Node::Leaf { descriptor, file } => return (*descriptor == wanted).then_some(*file),
                Node::Branch { bit, children, .. } => node = &children[usize::from(wanted & bit != 0)],
            }
        }
    }

    pub fn insert(&mut self, descriptor: u32, file: FileId) {
        match &mut self.0 {
            Some(root) => insert(root, descriptor, file),
            None => self.0 = Some(Rc::new(Node::Leaf { descriptor, file })),
        }
    }

    pub fn remove(&mut self, range: &RangeInclusive<u32>) {
        if self.0.as_mut().is_some_and(|root| remove(root, range)) {
            self.0 = None;
        }
    }
}

impl Node {
    /// The lowest and the highest descriptor that belong under this node.
    fn bounds(&self) -> (u32, u32) {
        match *self {
            Node::Leaf { descriptor, .. } => (descriptor, descriptor),
            Node::Branch { prefix, bit, .. } => (prefix, prefix | bit | (bit - 1)),
        }
    }
}

fn insert(node: &mut Rc<Node>, descriptor: u32, file: FileId) {
    let (lowest, highest) = node.bounds();
    if !(lowest..=highest).contains(&descriptor) {
        let bit = 1 << (lowest ^ descriptor).ilog2();
        let (old, new) = (Rc::clone(node), Rc::new(Node::Leaf { descriptor, file }));
        let children = if descriptor & bit == 0 { [new, old] } else { [old, new] };
        *node = Rc::new(Node::Branch { prefix: descriptor & !(bit | (bit - 1)), bit, children });
        return;
    }
    match Rc::make_mut(node) {
        Node::Leaf { file: known, .. } => *known = file,
        Node::Branch { bit, children, .. } => {
            insert(&mut children[usize::from(descriptor & *bit != 0)], descriptor, file);
        }
    }
}

/// Whether nothing is left of the node, in which case the caller drops the node.
fn remove(node: &mut Rc<Node>, range: &RangeInclusive<u32>) -> bool {
    let (lowest, highest) = node.bounds();
    if highest < *range.start() || *range.end() < lowest {
        return false;
    }
    if range.contains(&lowest) && range.contains(&highest) {
        return true;
    }
    let Node::Branch { children, .. } = Rc::make_mut(node) else { return false };
    match children.each_mut().map(|child| remove(child, range)) {
        [true, true] => return true,
        [true, false] => *node = Rc::clone(&children[1]),
        [false, true] => *node = Rc::clone(&children[0]),
        [false, false] => {}
    }
    false
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn descriptor() -> impl Strategy<Value = u32> {
        prop_oneof![4 => 0..24u32, 1 => u32::MAX - 3..=u32::MAX, 1 => any::<u32>()]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn copies_behave_as_separate_maps(
            steps in prop::collection::vec((0..7, any::<Index>(), descriptor(), descriptor()), 0..80),
        ) {
            let mut maps = vec![(DescriptorMap::default(), BTreeMap::new())];
            for (number, &(action, which, first, last)) in steps.iter().enumerate() {
                let which = which.index(maps.len());
                let (map, model) = &mut maps[which];
                match action {
                    0 => maps.push(maps[which].clone()),
                    1 | 2 => {
                        let range = first..=if action == 1 { first } else { last };
                        map.remove(&range);
                        model.retain(|descriptor, _| !range.contains(descriptor));
                    }
                    _ => {
                        map.insert(first, FileId::new(number));
                        model.insert(first, FileId::new(number));
                    }
                }
            }
            for (map, model) in &maps {
                for &(_, _, descriptor, _) in &steps {
                    prop_assert_eq!(map.get(descriptor), model.get(&descriptor).copied());
                }
            }
        }
    }
}
