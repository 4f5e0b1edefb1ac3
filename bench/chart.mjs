// Draws each comparison as a bar on a logarithmic scale, with its goal.

const [LEFT, WIDTH, ROW, TOP] = [400, 460, 17, 52];
const [LEAST, MOST] = [1 / 128, 4];

/** @param {number} ratio */
const x = (ratio) =>
  (LEFT + (WIDTH * Math.log(Math.min(Math.max(ratio, LEAST), MOST) / LEAST)) / Math.log(MOST / LEAST)).toFixed(1);

/** @param {import("./measure.mjs").Comparison[]} rows */
export function chart(rows) {
  const height = TOP + rows.length * ROW + 10;
  const grid = [64, 16, 4, 1, 1 / 4].map((share) => {
    const [at, label] = [x(1 / share), share > 1 ? `1/${share}` : `${1 / share}×`];
    const line = `<path d="M${at} ${TOP - 4}V${height - 8}" stroke="${share === 1 ? "#555" : "#ddd"}"/>`;
    return `${line}<text x="${at}" y="${TOP - 9}" text-anchor="middle">${label}</text>`;
  });
  const bars = rows.map(({ work, baseline, elwood, most }, index) => {
    const [ratio, y] = [elwood / baseline, TOP + index * ROW + ROW / 2];
    const label = `<text x="${LEFT - 8}" y="${y + 4}" text-anchor="end">${work.replaceAll("`", "")}</text>`;
    const bar = `<path d="M${x(1)} ${y}H${x(ratio)}" stroke="${most && !(ratio <= most) ? "#d55e00" : "#0072b2"}" stroke-width="10"/>`;
    return `${label}${bar}${most ? `<path d="M${x(most)} ${y - 7}v14" stroke="#000" stroke-width="2"/>` : ""}`;
  });
  const title =
    "Elwood's time as a share of the baseline's. Further left is better; a black mark is the goal, and orange misses it.";
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${LEFT + WIDTH + 20} ${height}" font-family="sans-serif" font-size="12">`,
    `<title>${title}</title><rect width="100%" height="100%" fill="#fff"/><text x="10" y="18" font-size="13">${title}</text>`,
    ...grid,
    ...bars,
    "</svg>\n",
  ].join("\n");
}
