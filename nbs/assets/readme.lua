-- Adjust the home page when `nbdev-readme` renders it as the README.
if not quarto.doc.is_format("gfm") then
  return {}
end

-- The README sits one folder above the notebooks that it links to.
function Link(link)
  if not link.target:match("^%a+:") and link.target:match("%.ipynb") then
    link.target = "nbs/" .. link.target
  end
  return link
end

-- Markdown has no captions, only alt text. Left alone, Quarto would use the caption for that.
function Figure(figure)
  local image = figure.content[1].content[1]
  local alt = image.attributes["fig-alt"] or image.caption
  return {
    pandoc.Para(pandoc.Image(alt, image.src)),
    pandoc.Para(pandoc.Emph(pandoc.utils.blocks_to_inlines(figure.caption.long))),
  }
end

-- pandas puts a style sheet before each table, which GitHub would print as text.
function RawBlock(block)
  block.text = block.text:gsub("<style scoped>.-</style>%s*", "")
  return block
end
