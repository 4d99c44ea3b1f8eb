#![allow(missing_docs)]
use opconform_library::*;
fn main() {
    for p in std::env::args().skip(1) {
        match Library::load(p.as_ref()).and_then(|l| l.check()) {
            Err(e) => println!("{e}"),
            Ok(c) => {
                let mut m =
                    std::collections::BTreeMap::<String, (usize, usize, Option<String>)>::new();
                for x in c {
                    if x.suite == Suite::Full {
                        continue;
                    }
                    let e = m.entry(x.op).or_default();
                    e.0 += x.cases - x.deferred;
                    e.1 += x.invalid;
                    if e.2.is_none() {
                        e.2 = x.first_refusal
                    }
                }
                for (k, v) in m {
                    println!("{k} {} {} {}", v.0, v.1, v.2.unwrap_or_default())
                }
            }
        }
    }
}
