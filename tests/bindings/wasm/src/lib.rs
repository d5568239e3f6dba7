//! A client of `web-host` that draws no frames: it lives on the `Browser` carrier's calls alone.

mod crowd {
    sendtable::include_protocol!("crowd");
}

use std::cell::RefCell;
use std::io;
use std::rc::Rc;

use crowd::{Crowd, Goto, Mover};
use sendtable::{Browser, Carrier, Client, ClientConfig, ClientEvent};
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

struct Game {
    client: Client<Crowd>,
    browser: Browser,
    ending: Option<String>,
}

impl Game {
    fn pump(&mut self) -> io::Result<()> {
        self.browser.receive(&mut self.client, Browser::now())?;
        while let Some(event) = self.client.poll_event() {
            if let ClientEvent::Disconnected(reason) = event {
                let problem = self.browser.problem().unwrap_or_default();
                self.ending = Some(format!("{reason}: {problem}"));
            }
        }
        self.browser.send(&mut self.client, Browser::now())
    }
}

/// The client, as the page holds it.
#[wasm_bindgen]
pub struct Player(Rc<RefCell<Game>>);

#[wasm_bindgen]
impl Player {
    /// Starts connecting.
    #[wasm_bindgen(constructor)]
    pub fn new(url: &str) -> Result<Self, JsError> {
        let (mut client, mut browser) = (Client::new(ClientConfig::default())?, Browser::new());
        client.connect(browser.open(url));
        let game = Rc::new(RefCell::new(Game { client, browser, ending: None }));
        let weak = Rc::downgrade(&game);
        game.borrow_mut().browser.on_arrival(move || {
            if let Some(game) = weak.upgrade() {
                game.borrow_mut().pump().expect("the carrier never fails");
            }
        });
        Ok(Self(game))
    }

    /// Asks to be redirected.
    pub fn goto(&self, url: String) -> Result<(), JsError> {
        Ok(self.0.borrow_mut().client.send(&Goto { url })?)
    }

    /// Why the session has ended, or else its carrier and how many movers it has.
    pub fn status(&self) -> String {
        let Game { client, browser, ending } = &*self.0.borrow();
        let movers = client.entities::<Mover>().len();
        ending.clone().unwrap_or_else(|| format!("{:?} {movers}", browser.carrier()))
    }
}
