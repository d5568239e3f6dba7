//! Shares a server's work on its peers among threads, with the feature `parallel`.

/// Without the feature, or with a count of one, there is only the caller's thread.
#[derive(Debug, Default)]
pub(crate) struct Threads {
    /// All but the caller's.
    #[cfg(feature = "parallel")]
    pool: Option<rayon::ThreadPool>,
}

impl Threads {
    #[cfg(feature = "parallel")]
    pub fn new(count: usize) -> Result<Self, rayon::ThreadPoolBuildError> {
        let builder = rayon::ThreadPoolBuilder::new().thread_name(|at| format!("sendtable-{at}"));
        Ok(Self { pool: (count > 1).then(|| builder.num_threads(count - 1).build()).transpose()? })
    }

    pub fn count(&self) -> usize {
        #[cfg(feature = "parallel")]
        if let Some(pool) = &self.pool {
            return pool.current_num_threads() + 1;
        }
        1
    }

    /// Calls `work` once for each item, with one of `workers`, of which each thread takes one.
    pub fn for_each<W: Send, T: Send>(
        &self,
        mut workers: impl Iterator<Item = W>,
        items: impl DoubleEndedIterator<Item = T> + Send,
        work: impl Fn(&mut W, T) + Sync,
    ) {
        let Some(mut own) = workers.next() else { return };
        #[cfg(feature = "parallel")]
        if let Some(pool) = self.pool.as_ref().filter(|_| items.size_hint().1 > Some(2 * BATCH)) {
            let (items, work) = (&std::sync::Mutex::new(items), &work);
            return pool.in_place_scope(|scope| {
                for (index, mut worker) in workers.enumerate() {
                    scope.spawn(move |_| drain(&mut worker, items, index % 2 == 0, work));
                }
                drain(&mut own, items, false, work);
            });
        }
        items.for_each(|item| work(&mut own, item));
    }
}

/// How many items a thread takes at once.
#[cfg(feature = "parallel")]
const BATCH: usize = 8;

/// Threads work from both ends, so that an item mostly stays in one core's cache from call to call.
#[cfg(feature = "parallel")]
fn drain<W, T>(
    worker: &mut W,
    items: &std::sync::Mutex<impl DoubleEndedIterator<Item = T>>,
    is_from_back: bool,
    work: &impl Fn(&mut W, T),
) {
    loop {
        let mut items = crate::sync::lock(items);
        let batch: [_; BATCH] =
            std::array::from_fn(|_| if is_from_back { items.next_back() } else { items.next() });
        drop(items);
        if batch[0].is_none() {
            return;
        }
        batch.into_iter().flatten().for_each(|item| work(worker, item));
    }
}
