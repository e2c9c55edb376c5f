// Spends its time in generics, traits, closures and the standard library.
use std::collections::{BTreeMap, HashMap};
use std::hint::black_box;

trait Score {
    fn score(&self, rounds: u64) -> u64;
}

impl<const N: usize> Score for [u8; N] {
    #[inline(never)]
    fn score(&self, rounds: u64) -> u64 {
        (0..rounds).fold(1, |sum: u64, i| black_box(sum.wrapping_mul(31) ^ u64::from(self[i as usize % N])))
    }
}

#[inline(never)]
fn count_words(seed: u64) -> usize {
    let mut words: Vec<String> = (0..2000).map(|i| format!("word {}", (i * 7919 + seed) % 700)).collect();
    let mut counts = HashMap::new();
    for word in &words {
        *counts.entry(word.clone()).or_insert(0) += 1;
    }
    words.sort_by(|a, b| b.cmp(a));
    counts.into_iter().collect::<BTreeMap<_, u32>>().len() + words[0].len()
}

fn main() {
    let rounds = std::env::args().nth(1).map_or(1, |text| text.parse().unwrap());
    let all: [Box<dyn Score>; 2] = [Box::new([1u8; 32]), Box::new([2u8; 7])];
    for round in 0..rounds {
        black_box(count_words(round));
        black_box(all.iter().map(|item| item.score(100_000)).fold(0, u64::wrapping_add));
    }
}
