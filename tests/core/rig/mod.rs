//! Runs a request on every back end and through the reference, and insists on one answer.

mod answer;

use mcp_header_guard::{
    Accelerator, Backend, Catalog, Guard, Outcome, Pass, Refusal, Settings, ToolList,
};

use crate::reference::json::Json;
use crate::reference::{Config, Derive, Reference, Request, Verdict, Verified};
pub use answer::Answer;

/// Bodies are cut into chunks of every size up to this, which is past the reader's largest block.
const LARGEST_CHUNK: usize = 330;

pub struct Rig {
    /// One for each of the `backends`.
    pub guards: Vec<Guard<'static>>,
    reference: Reference,
}

impl Default for Rig {
    fn default() -> Self {
        Self::new(Self::config())
    }
}

impl Rig {
    /// The default settings with the tools of tests/cases/.
    pub fn config() -> Config {
        let list = Json::parse(include_str!("../../cases/tools.json")).unwrap();
        Config { tools: list.get("tools").unwrap().0.into(), ..Config::default() }
    }

    pub fn deriving(derive: Derive) -> Self {
        Self::new(Config { derive, ..Self::config() })
    }

    pub fn new(config: Config) -> Self {
        let catalog = match &*config.tools {
            "" => Catalog::default(),
            tools => ToolList::parse(tools.as_bytes()).unwrap().catalog(),
        };
        let guard = |backend| Guard::new(settings(&config).backend(backend), catalog.clone());
        Self { guards: backends().map(guard).collect(), reference: Reference::new(&config) }
    }

    pub fn guard(&self) -> &Guard<'static> {
        &self.guards[0]
    }

    /// The answer for the whole body, which the reference and a run with these cuts must share.
    #[track_caller]
    pub fn agree(&self, request: &Request, cuts: &[usize]) -> Answer {
        let answer = whole(self.guard(), request);
        answer.assert_well_formed();
        let expected = self.reference.check(request);
        assert_eq!(answer.verdict, expected, "core (left) and reference:\n{request:?}\n{answer:?}");
        if let Some(labels) = self.reference.labels(request, &expected) {
            assert_eq!(answer.labels, labels, "core (left) and reference:\n{request:?}");
        }
        let mut chunkings = vec![&[], cuts];
        chunkings.dedup();
        self.assert_same(request, chunkings, &answer);
        answer
    }

    /// As `agree`, for each chunk size and each split point, or in a long body about a hundred.
    #[track_caller]
    pub fn examine(&self, request: &Request) -> Answer {
        self.examine_splits(request, 1 + request.body.len() / 1000 * 10)
    }

    /// As `examine`, with split points `step` apart.
    #[track_caller]
    pub fn examine_splits(&self, request: &Request, step: usize) -> Answer {
        let (answer, length) = (self.agree(request, &[]), request.body.len());
        let sizes =
            (1..length.min(LARGEST_CHUNK)).map(|size| (size..length).step_by(size).collect());
        let splits = (0..=length).step_by(step).map(|at| vec![at]);
        self.assert_same(request, sizes.chain(splits), &answer);
        answer
    }

    #[track_caller]
    fn assert_same(
        &self,
        request: &Request,
        chunkings: impl IntoIterator<Item = impl AsRef<[usize]>>,
        expected: &Answer,
    ) {
        // No more than this request is said to need, and dirty from each run before.
        let mut storage = vec![0x55; self.guard().storage_len_for(&request.headers)];
        for cuts in chunkings {
            for (guard, backend) in self.guards.iter().zip(backends()) {
                let cuts = cuts.as_ref();
                let answer = Answer::of(stream(guard, request, cuts, &mut storage));
                assert_eq!(&answer, expected, "on {backend:?}, cut at {cuts:?}:\n{request:?}");
            }
        }
    }

    #[track_caller]
    pub fn passes(&self, request: Request) -> Verified {
        let answer = self.examine(&request);
        self.assert_edits_settle(&request, &answer);
        match answer.verdict {
            Verdict::Pass(verified) => verified,
            Verdict::Refusal { .. } => panic!("refused:\n{request:?}\n{answer:?}"),
        }
    }

    #[track_caller]
    pub fn yields(&self, request: Request, header: &str, value: &str) {
        assert_eq!(self.passes(request).get(header).map(String::as_str), Some(value));
    }

    #[track_caller]
    pub fn refuses(&self, request: Request, code: i32) {
        self.refuses_with(request, 400, code);
    }

    #[track_caller]
    pub fn refuses_with(&self, request: Request, status: u16, code: i32) {
        let verdict = self.examine(&request).verdict;
        let refusal = match verdict {
            Verdict::Refusal { status, code, .. } => Some((status, code)),
            Verdict::Pass(_) => None,
        };
        assert_eq!(refusal, Some((status, code)), "{request:?}");
    }

    /// After its edits, a request that passed shows just the verified values and needs no more.
    #[track_caller]
    pub fn assert_edits_settle(&self, request: &Request, answer: &Answer) {
        let Verdict::Pass(verified) = &answer.verdict else { return };
        let edited = request.clone().edited(&answer.edits);
        for (name, value) in verified {
            let lines = edited.headers.iter().filter(|(found, _)| found.eq_ignore_ascii_case(name));
            let lines: Vec<_> = lines.map(|(_, line)| String::from_utf8_lossy(line)).collect();
            assert_eq!(lines, [&**value], "{request:?}");
        }
        let upgrades = |(name, _): &(String, _)| name.eq_ignore_ascii_case("upgrade");
        assert!(!edited.headers.iter().any(upgrades), "{request:?}");
        let again = self.agree(&edited, &[]);
        assert_eq!((&again.verdict, again.edits), (&answer.verdict, vec![]), "{request:?}");
    }
}

/// Each back end, then the fastest with one accelerator after the other turned off.
fn backends() -> impl Iterator<Item = Backend> {
    let slower = Accelerator::ALL.iter().scan(Backend::default(), |backend, &accelerator| {
        *backend = backend.without(accelerator);
        Some(*backend)
    });
    Backend::available().chain(slower)
}

fn settings(config: &Config) -> Settings {
    let mut settings = Settings::default();
    let rows = config.named_methods.iter();
    let rows = rows.map(|(method, field)| ("named_methods", format!("{method}={field}")));
    let unknown_tools =
        config.reject_unknown_tools.map(|reject| if reject { "reject" } else { "pass" });
    let unknown_tools = unknown_tools.map(|choice| ("unknown_tools", choice.into()));
    for (name, value) in rows.chain(unknown_tools).chain([
        ("versions", config.versions.join(",")),
        ("derive", format!("{:?}", config.derive).to_lowercase()),
        ("placement", if config.after_rules { "after-rules" } else { "before-rules" }.into()),
        ("mirror", config.mirror.clone()),
        ("body_limit", config.body_limit.to_string()),
    ]) {
        settings.set(name, &value).unwrap();
    }
    settings
}

pub fn whole(guard: &Guard, request: &Request) -> Answer {
    let mut storage = vec![0xaa; guard.storage_len()];
    Answer::of(guard.check(&request.method, &request.headers, &request.body, &mut storage))
}

/// Feeds the body in the chunks between `cuts`.
pub fn stream<'a>(
    guard: &'a Guard,
    request: &'a Request,
    cuts: &[usize],
    storage: &'a mut [u8],
) -> Result<Pass<'a>, Refusal<'a>> {
    let mut check = guard.begin(&request.method, &request.headers, storage)?;
    for _round in 0..2 {
        let mut start = 0;
        for &end in cuts.iter().chain(&[request.body.len()]) {
            check.feed(&request.body[start..end])?;
            start = end;
        }
        match check.finish() {
            Outcome::Pass(pass) => return Ok(pass),
            Outcome::Refusal(refusal) => return Err(refusal),
            Outcome::FeedAgain => {}
        }
    }
    panic!("the body was asked for a third time:\n{request:?}")
}
