//! Makes one text of a turn's messages, whose pieces come early by hook and whose whole comes later by transcript.

#[derive(Default)]
pub struct Stream {
    /// How many messages are whole.
    done: usize,
    /// What has been given out of the message after those.
    given: String,
    /// Pieces of later messages, which wait for their turn.
    ahead: Vec<(usize, String)>,
    pub has_begun: bool,
}

impl Stream {
    /// Each of these gives the text to print now.
    pub fn piece(&mut self, message: usize, text: &str) -> String {
        if message > self.done {
            self.ahead.push((message, text.into()));
        }
        if message == self.done { self.give(text) } else { String::new() }
    }

    pub fn whole(&mut self, text: &str) -> String {
        let mut printed = match text.strip_prefix(&self.given) {
            Some(rest) => self.give(rest),
            None if self.given.trim_start().starts_with(text.trim()) => String::new(),
            // The pieces were of an attempt that the agent dropped.
            None => {
                self.given.clear();
                self.give(text)
            }
        };
        (self.done, self.given) = (self.done + 1, String::new());
        for (message, text) in std::mem::take(&mut self.ahead) {
            printed += &self.piece(message, &text);
        }
        printed
    }

    fn give(&mut self, text: &str) -> String {
        let gap = if self.has_begun && self.given.is_empty() && !text.is_empty() { "\n\n" } else { "" };
        self.has_begun |= !text.is_empty();
        self.given += text;
        [gap, text].concat()
    }
}

#[test]
fn each_word_is_given_once_in_any_order_of_pieces_and_wholes() {
    let mut stream = Stream::default();
    let printed = [
        stream.piece(0, "a\n"),
        stream.piece(1, "c\n"),
        stream.whole("a\nb"),
        stream.piece(0, "b"),
        stream.piece(1, "d"),
        stream.whole("c\nd"),
        stream.whole("e"),
    ];
    assert_eq!(printed, ["a\n", "", "b\n\nc\n", "", "d", "", "\n\ne"]);
}
