// Reads a JSON list of views on standard input. For each, draws a dashboard in Chromium and
// saves its pictures. Prints what each panel shows, as JSON.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

import { build } from 'esbuild';
import { chromium } from 'playwright-core';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const screen = { width: 1600, height: 860 };

// Runs in the page. It gives nothing until every panel has been drawn.
function readPanels(count) {
  const panels = [...document.querySelectorAll('[data-panel]')];
  const bodies = panels.map((panel) => panel.querySelector('[data-body]'));
  const blank = (body, i) => !body?.innerText || (panels[i].dataset.kind === 'timeseries' && body.querySelector('li') && !body.querySelector('canvas'));
  if (panels.length < count || bodies.some(blank) || document.fonts.status !== 'loaded') return null;
  return panels.map((panel, i) => {
    const all = (selector, within = bodies[i]) => [...within.querySelectorAll(selector)];
    const grid = bodies[i].querySelector('[role=grid]');
    const tooNarrow = (cell) => {
      const content = document.createRange();
      content.selectNodeContents(cell);
      const overflows = (part) => part.clientWidth > 0 && part.scrollWidth > part.clientWidth + 1;
      return content.getBoundingClientRect().left < cell.getBoundingClientRect().left || [cell, ...all('*', cell)].some(overflows);
    };
    const color = (cell) => getComputedStyle(cell).backgroundImage.replace('none', '') || getComputedStyle(cell).backgroundColor;
    const rows = all('[role=row]').filter((row) => row.querySelector('[role=gridcell]'));
    return {
      title: panel.dataset.panel,
      text: bodies[i].innerText,
      bottom: panel.getBoundingClientRect().bottom,
      legends: all('li').map((item) => item.innerText.trim()),
      columns: all('[role=columnheader]').map((cell) => cell.innerText.trim()),
      rows: rows.map((row) => all('[role=gridcell]', row).map((cell) => ({ text: cell.innerText.trim(), color: color(cell) }))),
      clipped: all('[role=columnheader], [role=gridcell]').filter((cell) => cell.innerText && tooNarrow(cell)).map((cell) => cell.innerText),
      scrollsSideways: Boolean(grid && grid.scrollWidth > grid.clientWidth + 1),
      scrollsDown: Boolean(grid && grid.scrollHeight > grid.clientHeight + 1),
    };
  });
}

async function openPage(browser, bundle, origin) {
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  page.on('pageerror', (error) => {
    console.error(error);
    process.exitCode = 1;
  });
  // Served as if by Prometheus, the page may query it.
  await page.route('**/drawing', (route) => route.fulfill({ contentType: 'text/html; charset=utf-8', body: '<!doctype html><main></main>' }));
  await page.route('**/fonts/inter/*', (route) => route.fulfill({
    path: here(`node_modules/@fontsource/inter/files/inter-latin-${route.request().url().includes('Medium') ? 500 : 400}-normal.woff2`),
  }));
  await page.goto(`${origin}/drawing`);
  await page.addStyleTag({ content: bundle('.css') });
  await page.addScriptTag({ content: bundle('.js') });
  return page;
}

async function draw(page, view) {
  const board = JSON.parse(readFileSync(view.dashboard));
  await page.setViewportSize({ ...screen, height: 38 * Math.max(...board.panels.map(({ gridPos }) => gridPos.y + gridPos.h)) });
  await page.evaluate((given) => window.drawBoard(...given), [board, view]);
  const count = board.panels.filter(({ targets }) => targets).length;
  const drawn = () => page.waitForFunction(readPanels, count, { polling: 200 });
  await drawn();
  await page.screenshot({ path: `${view.picture}.png`, clip: { x: 0, y: 0, ...screen } });
  if (view.whole) await page.screenshot({ path: `${view.picture}-whole.png` });
  return (await drawn()).jsonValue();
}

const { outputFiles } = await build({
  entryPoints: [here('page.jsx')], bundle: true, write: false, outdir: 'unused', logLevel: 'error', loader: { '.ttf': 'empty' },
  define: { 'process.env.NODE_ENV': '"production"', global: 'window' }, banner: { js: 'window.process = { env: {} };' },
});
const bundle = (extension) => outputFiles.find(({ path }) => path.endsWith(extension)).text;
const browser = await chromium.launch({ executablePath: process.argv[2], args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'] });
try {
  const pages = {};
  const drawn = [];
  for (const view of JSON.parse(readFileSync(0))) {
    pages[view.prometheus] ??= await openPage(browser, bundle, view.prometheus);
    drawn.push(await draw(pages[view.prometheus], view));
  }
  console.log(JSON.stringify(drawn));
} finally {
  await browser.close();
}
