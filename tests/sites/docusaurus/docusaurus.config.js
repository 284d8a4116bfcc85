module.exports = {
  title: 'Ops',
  url: 'https://docs.example.com',
  baseUrl: '/ops/',
  onBrokenLinks: 'ignore',
  onBrokenAnchors: 'ignore',
  markdown: { hooks: { onBrokenMarkdownLinks: 'ignore' } },
  presets: [['classic', { docs: { routeBasePath: 'manual' }, blog: false }]],
};
