//! Renders rows on many threads, and delivers them in order.

use crate::error::Result;
use crate::pipeline::Run;

/// Only so many rows are in hand at a time as take a few megabytes.
pub fn in_order<Row: Sync, T: Send>(
    mut rows_left: &[Row],
    bytes_of: impl Fn(&Row) -> usize,
    render: impl Fn(&[Row]) -> T + Sync,
    run: &Run,
    mut deliver: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    const BYTES_PER_TASK: usize = 1 << 18;
    const TASKS_AT_ONCE: usize = 128;
    while !rows_left.is_empty() {
        run.stop.check()?;
        let next_task = || {
            let mut bytes = 0;
            let has_room = |found: &&Row| {
                let before = bytes;
                bytes += bytes_of(found);
                before < BYTES_PER_TASK
            };
            rows_left.split_off(..rows_left.iter().take_while(has_room).count()).filter(|task| !task.is_empty())
        };
        let tasks: Vec<_> = std::iter::from_fn(next_task).take(TASKS_AT_ONCE).collect();
        let render = &render;
        // This thread takes the first task, and then writes while the pool renders the rest.
        run.pool.in_place_scope_fifo(|scope| {
            let spawn = |&task| {
                let (sender, rows) = crossbeam_channel::bounded(1);
                scope.spawn_fifo(move |_| _ = sender.send(render(task)));
                rows
            };
            let later: Vec<_> = tasks[1..].iter().map(spawn).collect();
            deliver(render(tasks[0]))?;
            later.iter().try_for_each(|rows| deliver(rows.recv().expect("rendering does not panic")))
        })?;
    }
    Ok(())
}
