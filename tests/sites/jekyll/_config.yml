url: https://docs.example.com
baseurl: /ops
defaults: [{scope: {path: ""}, values: {layout: page}}]
