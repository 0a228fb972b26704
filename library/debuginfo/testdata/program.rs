use std::collections::{BTreeMap, HashMap};

fn main() {
    let mut counts = HashMap::new();
    for word in std::env::args() {
        *counts.entry(word.to_lowercase()).or_insert(0) += 1;
    }
    let sorted: BTreeMap<_, _> = counts.into_iter().filter(|(_, n)| *n > 0).collect();
    println!("{:?}", sorted);
}
