opsctl line-one
opsctl line-two
opsctl line-three
opsctl line-four
opsctl line-five
