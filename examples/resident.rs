//! Many small searches of a database that is read once: `cargo run --example resident`.

use seqsweep::{Engine, EngineOptions, Error, Input, Job, Limit, SearchOptions};

fn main() -> Result<(), Error> {
    let engine = Engine::new(EngineOptions::default())?;
    let database = engine.load(Input::file("examples/data/proteins.fa"))?;
    let mut options = SearchOptions::default();
    options.top = Some(Limit::Count(1));
    for peptide in ["VLVGYWATWCGPCKMIDPVVGKLSKEYEGKL", "KCYKLNTDENPDIASQYGVRSIPTMMIF"] {
        let query = Input::text(format!(">peptide\n{peptide}\n"));
        for hit in engine.start(Job::search(query, &database).options(&options))? {
            println!("{peptide} is most like {}", hit?.subject_title);
        }
    }
    Ok(())
}
