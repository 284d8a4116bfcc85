baseURL: https://docs.example.com/ops/
disableKinds: [taxonomy, term, rss, sitemap]
markup: {goldmark: {renderer: {unsafe: true}}}
