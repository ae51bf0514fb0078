// Names with brackets, spaces, a semicolon and letters beyond ASCII.
use std::env;

struct Cart<T>(Vec<T>);

trait Price {
    fn price(&self) -> usize;
}

impl<T> Price for Cart<T> {
    fn price(&self) -> usize {
        self.0.len()
    }
}

impl Price for [u8; 2] {
    fn price(&self) -> usize {
        self[0] as usize
    }
}

fn größe<F: Fn() -> usize>(measure: F) -> usize {
    measure()
}

fn main() {
    let cart = Cart(vec![env::args().len()]);
    println!("{}", größe(|| cart.price() + [2u8, 3].price()));
}
