export default {
  srcDir: 'docs',
  base: '/ops/',
  sitemap: { hostname: 'https://docs.example.com/ops/' },
  ignoreDeadLinks: true,
}
