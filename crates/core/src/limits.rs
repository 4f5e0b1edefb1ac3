//! Every bound on time and size. Elwood waits for evidence; a time here only says when to stop waiting for it.

use std::time::Duration;

const fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// The login shell prints its environment.
pub const LOGIN_SHELL: Duration = ms(15_000);
/// The CLI prints its version.
pub const VERSION_CHECK: Duration = ms(10_000);
/// The CLI updates itself.
pub const UPDATE: Duration = ms(300_000);
/// A program that has neither failed nor shown a known screen by now counts as started.
pub const START: Duration = ms(3_000);
/// The first hook follows the first composer, on a CLI that sends one at start.
pub const FIRST_HOOK: Duration = ms(10_000);
/// A CLI that sets no title and sends no reports shows its start-up dialogs, counted from its first composer.
pub const SILENT_START: Duration = ms(3_000);
/// A CLI that has shown nothing but its idle composer has no start-up dialog still to open.
pub const START_SETTLED: Duration = ms(1_000);
/// A CLI that is still loading reaches a known screen.
pub const LOADING: Duration = ms(60_000);
/// An unknown screen turns out to be a redraw. After that it blocks.
pub const UNKNOWN_SCREEN: Duration = ms(2_000);
/// A menu that nothing else vouches for turns out to be a half-drawn frame.
pub const MENU_STEADY: Duration = ms(120);
/// Claude Code drops keys for up to 200 ms after it draws a dialog, and can move the selection back.
pub const DIALOG_DEAF: Duration = ms(300);
/// A tool's dialog and its hook are out of step: the hook is late, or has answered and the dialog is yet to go.
pub const DIALOG_HOOK: Duration = ms(2_000);
/// A dialog is drawn once its hook has let it. One that is not was settled some other way.
pub const DIALOG_DRAWN: Duration = ms(5_000);
/// A dialog waits behind another for the screen. Soon after that, Codex would give up on its hook and draw it too.
pub const DIALOG_QUEUED: Duration = ms(570_000);
/// A dialog goes once it has been answered with keys.
pub const DIALOG_ANSWER: Duration = ms(20_000);
/// A question is answered before a key has to stop its countdown.
pub const COUNTDOWN: Duration = ms(3_000);
/// The frame that a status report announced is drawn.
pub const REPORTED_FRAME: Duration = ms(100);
/// A key shows its effect on a menu. After that it is pressed again.
pub const KEY_EFFECT: Duration = ms(1_000);
/// A person's key shows in the composer.
pub const KEY_ECHO: Duration = ms(300);
/// A person's text shows in an empty composer. A CLI that has only just started can be slow to draw it.
pub const TEXT_ECHO: Duration = ms(3_000);
/// What a person has entered starts a turn. A command may start none.
pub const PERSONS_TURN: Duration = ms(3_000);
/// Text left in the composer turns out to be an old frame. After that it is cleared.
pub const LEFTOVER: Duration = ms(150);
/// Two presses of Ctrl+C this close together end the CLI.
pub const CLEAR_GAP: Duration = ms(1_500);
/// Enter takes the text out of the composer. After that it is pressed again, and the bound doubles.
pub const ENTER_EFFECT: Duration = ms(200);
/// `ENTER_EFFECT` for a command. If the CLI was only slow, the second Enter answers the menu that the first opens.
pub const COMMAND_ENTER_EFFECT: Duration = ms(8_000);
/// The CLI opens the editor. After that it is asked again.
pub const EDITOR_OPEN: Duration = ms(2_000);
/// An idle CLI acknowledges a prompt.
pub const RECEIPT: Duration = ms(15_000);
/// Added to `RECEIPT` for each KiB, since Codex takes seconds to lay out one very long line.
pub const RECEIPT_PER_KIB: Duration = ms(100);
/// A CLI that is busy, such as with starting MCP servers, acknowledges a prompt.
pub const RECEIPT_BUSY: Duration = ms(300_000);
/// The composer shows an image's chip.
pub const IMAGE_CHIP: Duration = ms(10_000);
/// A subagent's tool call raises its dialog. It can run for hours beside the conversation, and gives no sure sign of
/// its end.
pub const SUBAGENT_TOOL: Duration = ms(3_000);
/// The CLI shows itself idle after its transcript closed the turn.
pub const IDLE_AFTER_TURN: Duration = ms(300);
/// The transcript holds a turn that failed or was interrupted.
pub const CUT_TURN_RECORD: Duration = ms(1_500);
/// The transcript holds a turn's last text; the default of `catchUpMs`.
pub const CATCH_UP: Duration = ms(10_000);
/// The transcript shows that input during a turn has been queued. Input that a hook blocks never is.
pub const QUEUE_RECORD: Duration = ms(3_000);
/// An idle CLI starts on input that it had queued.
pub const QUEUED_START: Duration = ms(1_500);
/// A command that starts work shows that it has.
pub const COMMAND_START: Duration = ms(400);
/// Escape ends the turn. After that it is pressed again.
pub const ESCAPE_EFFECT: Duration = ms(2_000);
/// The default of `hookTimeoutMs`.
pub const HOOK_HANDLER: Duration = ms(25_000);
/// A client of the hook socket finishes its request, or takes its reply.
pub const HOOK_TRANSFER: Duration = ms(10_000);
/// The defaults of `timeoutMs`.
pub const INTERRUPT: Duration = ms(10_000);
pub const COMPACT: Duration = ms(120_000);
pub const MODELS: Duration = ms(20_000);
pub const LOGIN: Duration = ms(300_000);
/// The agent exits after `SIGTERM`. After that it is killed.
pub const STOP_GRACE: Duration = ms(5_000);
/// The process tree is gone after `SIGKILL`.
pub const KILL: Duration = ms(5_000);
/// A listing lets go of the lock by which it tells whether a session is live.
pub const LISTING_LOOK: Duration = ms(100);
/// A synchronized frame is closed. After that the screen is read as it is.
pub const FRAME: Duration = ms(150);
/// The least time between two readings of a screen that nothing but output calls for: while something waits for what it
/// shows, and at other times. The second is well under `MENU_STEADY`.
pub const CLOSE_LOOK: Duration = ms(2);
pub const GLANCE: Duration = ms(50);
/// Output that follows other output within this time shares its `terminal:data` event.
pub const OUTPUT_BATCH: Duration = ms(4);
/// How often a transcript is read during a turn when the system refuses to watch it.
pub const TRANSCRIPT_POLL: Duration = ms(25);

pub const PROMPT_BYTES: usize = 8 << 20;
/// Escaping can double it, and Linux takes 128 KiB in one argument.
pub const INSTRUCTIONS_BYTES: usize = 60 << 10;
pub const ADDITIONAL_DIRECTORIES: usize = 64;
pub const MCP_SERVERS: usize = 64;
pub const MCP_NAME_BYTES: usize = 64;
pub const MCP_SERVER_BYTES: usize = 16 << 10;
pub const QUEUED_OPERATIONS: usize = 1024;
pub const QUEUED_BYTES: usize = 8 << 20;
/// Keys that the agent has not read yet.
pub const UNWRITTEN_BYTES: usize = 16 << 20;
pub const TRANSCRIPT_LINE_BYTES: usize = 256 << 20;
/// The default of `limit`, and its maximum.
pub const HISTORY_PAGE: usize = 100;
pub const LONGEST_HISTORY_PAGE: usize = 1000;
/// History reads a turn that is longer than this in parts.
pub const HISTORY_STRETCH_BYTES: u64 = 256 << 10;
/// The pages whose place in their transcript is remembered.
pub const HISTORY_BOOKMARKS: usize = 1024;
pub const REPLAY_BYTES: usize = 128 << 10;
/// Larger strings cost the JavaScript thread page faults.
pub const OUTPUT_BATCH_BYTES: usize = 32 << 10;
/// With this many batches unacknowledged, the terminal is not read.
pub const OUTPUT_BATCHES_IN_FLIGHT: usize = 4;
/// The most columns, and the most rows.
pub const TERMINAL_SIDE: u16 = 1000;
pub const HOOK_CONNECTIONS: usize = 256;
pub const IMAGES: usize = 16;
pub const IMAGE_BYTES: usize = 25 << 20;
pub const SUBMISSION_IMAGE_BYTES: usize = 50 << 20;
pub const QUEUED_IMAGE_BYTES: usize = 200 << 20;
pub const STATE_FILE_BYTES: u64 = 32 << 20;
