import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { assert, failure, forEachAgent, test } from "./support/index.mjs";

const pixel = new URL("./support/pixel.png", import.meta.url);

forEachAgent(({ open }) => {
  test("images go with their prompt, by path or as bytes, and with no other", async (t) => {
    const { session, path, prompts } = await open(t);
    for (const name of ["plain.png", "it's a $shot.PNG"]) copyFileSync(pixel, path(name));
    const data = readFileSync(pixel);
    const images = [{ path: "plain.png" }, { path: path("it's a $shot.PNG") }, { data, format: "png" }];
    const counted = session.send("@@images", { images });
    data.fill(0);
    assert.equal(await counted, "3");
    assert.equal(await session.send("@@images"), "0");
    const long = `@@images\n${"\tline #1]\n".repeat(200)}end`;
    assert.equal(await session.send(long, { images: images.slice(0, 2) }), "2");
    assert.ok((await prompts()).at(-1).includes(long));
    await session.sendMessage("", { images: images.slice(0, 1) });
    assert.equal(await session.send("@@say after"), "after");
  });
});

forEachAgent(
  ({ open }) => {
    test("bad images are refused, no text is sent, and the session goes on", async (t) => {
      const { session, path, prompts } = await open(t);
      writeFileSync(path("text.png"), "not an image");
      const png = (size) => ({ data: Buffer.concat([readFileSync(pixel)], size), format: "png" });
      const bad = [
        [{ path: path("none.png") }],
        [{ path: path("text.png") }],
        [{ path: path(".") }],
        [{ path: path("text.png"), alt: "x" }],
        [{ ...png(100), format: "bmp" }],
        [{ data: "text", format: "png" }],
        [png(25 * 1024 * 1024 + 1)],
        Array(3).fill(png(17 * 1024 * 1024)),
        Array(17).fill(png(100)),
        "a.png",
      ];
      for (const images of bad) await failure(session.sendMessage("never", { images }), "invalid_image");
      assert.equal(await session.send("only this"), "You said: only this");
      assert.deepEqual(await prompts(), ["only this"]);
    });

    test("an image that the CLI does not attach sends no text, and leaves nothing in the composer", async (t) => {
      const { session, prompts } = await open(t);
      const broken = { data: Buffer.from("RIFF....WEBPbroken"), format: "webp" };
      await failure(session.send("never", { images: [broken] }), "image_attach_failed");
      assert.equal(await session.send("only this"), "You said: only this");
      assert.deepEqual(await prompts(), ["only this"]);
    });
  },
  { hidden: false },
);
